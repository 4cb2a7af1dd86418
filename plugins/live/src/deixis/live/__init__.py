"""Answers while a person speaks: feed -> reader -> answerer. See docs/how-to/live.md."""
