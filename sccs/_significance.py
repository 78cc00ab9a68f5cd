"""The level at which a finding is called significant, and how its p-value is written."""

import math

ALPHA = 0.05
#: Stands for a number that does not exist. A dash would pass for a minus sign.
MISSING = "n/a"


def pvalue(value: float) -> str:
    """Give two significant digits, or as many as keep a p-value on its side of 0.05.

    >>> pvalue(2 / 252), pvalue(0.0504), pvalue(0.05004), pvalue(1 / 16), pvalue(1)
    ('0.0079', '0.0504', '0.05004', '0.0625', '1.00')
    """
    if math.isnan(value):
        return MISSING
    decimals = max(1 - math.floor(math.log10(value)), 2)
    # A value such as 0.0625 lies halfway, so it is given in full.
    decimals += math.isclose(value * 10**decimals % 1, 0.5)
    while value != ALPHA == round(value, decimals) and decimals < 12:
        decimals += 1
    return f"{value:.{decimals}f}"
