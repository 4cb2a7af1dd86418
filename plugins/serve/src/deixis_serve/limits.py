"""What the server takes at most."""

LARGEST_BODY_BYTES = 32 << 20
MOST_PIXELS = 65_000_000
"""A phone's largest usual photo has 64 million."""
LONGEST_CLIP_S = 30
UPLOAD_S = 60
MOST_WAITING = 16
"""Requests, besides the one that is being answered."""
