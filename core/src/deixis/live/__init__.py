"""Answers while a person speaks: feed -> reader -> answerer. See docs/live.md."""
