"""The only Numba code: plain arrays in and out, and no validation."""
