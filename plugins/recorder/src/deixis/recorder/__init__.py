"""Runs each sensor in a process of its own, and writes what they deliver.

See docs/how-to/recording.md.
"""
