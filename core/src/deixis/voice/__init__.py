"""Finding speech in sound, for segmenters, transcribers and live answers. Needs no torch."""
