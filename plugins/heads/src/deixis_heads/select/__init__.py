"""The `select` head. A candidate's log-odds are a sum: its looks, its place, and each cue."""
