"""Build transition matrices. Each function returns a matrix that the scorers accept."""

from sccs.graph.matrix import normalize
from sccs.graph.pseudotime import from_pseudotime
from sccs.graph.scvelo import from_cosines, from_scvelo
from sccs.graph.velocity import from_velocity

__all__ = ["from_cosines", "from_pseudotime", "from_scvelo", "from_velocity", "normalize"]
