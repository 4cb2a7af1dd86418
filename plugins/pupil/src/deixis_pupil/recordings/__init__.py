"""The `pupil` importer: recordings from the phone and exports from Pupil Cloud."""
