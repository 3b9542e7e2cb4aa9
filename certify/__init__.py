"""Certificates, their exact checker, and the z3 checks."""
