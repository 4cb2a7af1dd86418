"""A session is a folder: `session.json` and append-only streams. See docs/session-format.md."""
