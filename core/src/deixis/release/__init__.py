"""What may leave a study, how it is cut and blurred, and the withdrawal of a participant."""
