"""From sessions to interactions, with people's edits applied. See docs/preparing.md."""
