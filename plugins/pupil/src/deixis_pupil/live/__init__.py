"""The `pupil` sensor: the Companion app's realtime API."""
