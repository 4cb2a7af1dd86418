"""What may leave a study, its statistics, and the withdrawal of a participant."""
