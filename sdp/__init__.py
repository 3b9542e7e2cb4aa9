"""Untrusted semidefinite searches, and the rounding that turns them into certificates."""
