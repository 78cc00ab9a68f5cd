"""Reports for manuscripts. This package fills templates from tables and computes nothing.

Use a scorer's ``report`` method. :class:`Provenance` writes a report again from its record.
"""

from sccs.report.folder import Report
from sccs.report.provenance import Provenance

__all__ = ["Provenance", "Report"]
