"""Runs each sensor in a process of its own, and writes what they deliver. See docs/recording.md."""
