"""Results with their uncertainty: in the terminal, as one HTML page, and as CSV and LaTeX."""
