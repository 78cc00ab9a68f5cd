"""Speed, side by side with scCS, SciPy and CellRank."""
