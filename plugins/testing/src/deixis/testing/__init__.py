"""Checks that a component keeps its contract: one module a kind, for built-ins and strangers.

Each `check_<kind>` raises `AssertionError` with the rule that was broken.
"""
