"""CSV text in a form that can be compared exactly, however its numbers were spelled."""

import csv
import io
import re


def fields(text, separator=","):
    def spelled(field):
        return (
            repr(float(field)) if re.fullmatch(r"-?\d+(\.\d+|(\.\d+)?e[-+]?\d+)", field) else field
        )

    rows = csv.reader(io.StringIO(text, newline=""), delimiter=separator)
    return [[spelled(field) for field in row] for row in rows]
