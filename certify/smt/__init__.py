"""Statements decided by z3."""
