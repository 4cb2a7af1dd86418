"""Answers while a person speaks: feed -> listener -> answerer. See docs/live.md."""
