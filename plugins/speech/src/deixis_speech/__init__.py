"""Segments Deixis sessions by voice, with no operator."""
