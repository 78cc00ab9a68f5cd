"""Size limits. Each is well above real use, and input past one is refused before any work."""

#: Fates plus competing outcomes in one model.
MAX_OUTCOMES = 64
#: Largest ``effective_horizon``. Beyond it, rounding alone would use up the error bound.
MAX_HORIZON = 50_000
#: Smallest ``min_reach``. Affinities of cells with less reach cannot be certified.
MIN_REACH = 1e-12
#: Permutations or bootstrap draws in one call.
MAX_RESAMPLES = 1_000_000
#: Relabellings up to which a permutation test is enumerated and so exact.
MAX_EXACT = 100_000
#: Cells in a dense transition matrix, and in a graph given to ``solver="direct"``.
MAX_DENSE_CELLS = 30_000
#: Cells in any graph.
MAX_CELLS = 1_000_000_000
#: Cells times dimensions given to ``from_velocity``, which works on dense tables.
MAX_VELOCITY_VALUES = 1_000_000_000
#: Bytes in a sample sheet.
MAX_SHEET_BYTES = 20_000_000
#: Cells in a simulated experiment.
MAX_SIMULATED_CELLS = 20_000_000
#: Samples (one replicate in one condition), and conditions, in one design.
MAX_SAMPLES = 2_000
MAX_CONDITIONS = 100
#: Settings in one sensitivity grid.
MAX_GRID_POINTS = 1_000
#: Bytes in the provenance file of a report.
MAX_PROVENANCE_BYTES = 20_000_000
#: Labels in one categorical covariate of ``associate_genes``.
MAX_COVARIATE_LEVELS = 100
#: Cells times genes in a simulated experiment.
MAX_SIMULATED_VALUES = 4_000_000_000
