"""Error rates, interval coverage and power, by simulation and on real data."""
