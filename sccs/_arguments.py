"""Checks of scalar arguments, in the forms that Python, the command line and R hand over."""

import difflib
from collections.abc import Iterable, Sequence
from numbers import Real
from typing import Any

from sccs.errors import InputError, listing


def number(value: Any, argument: str, low: float, high: float, *, exclusive: bool = False) -> float:
    """Return a real number between ``low`` and ``high``."""
    if isinstance(value, Real) and not isinstance(value, bool):
        real = float(value)
        if low < real < high or (not exclusive and real in (low, high)):
            return real
    ends = " (both excluded)" if exclusive else ""
    raise InputError(
        f"`{argument}` must be a number from {low:,} to {high:,}{ends}; found {value!r}."
    )


def whole(value: Any, argument: str, low: int, high: int) -> int:
    """Return an integer from ``low`` to ``high``. R writes 64 as 64.0, so that counts."""
    if not number(value, argument, low, high).is_integer():
        raise InputError(f"`{argument}` must be a whole number; found {value!r}.")
    return int(value)


def choice(value: Any, argument: str, options: Sequence[str]) -> str:
    """Return one of ``options``."""
    if not isinstance(value, str) or value not in options:
        raise unknown(value, argument, options)
    return value


def unknown(
    value: Any, argument: str, options: Iterable[object], kind: str = "one of"
) -> InputError:
    """Build the error for a name that is not among ``options``, with the nearest that is."""
    names = [str(option) for option in options]
    folded = {name.casefold(): name for name in names}
    nearest = difflib.get_close_matches(str(value).casefold(), folded, n=1, cutoff=0.5)
    hint = f" Did you mean {folded[nearest[0]]!r}?" if nearest else ""
    return InputError(
        f"`{argument}` is {str(value)[:80]!r}, which is not {kind}: "
        f"{listing(names, 30) or 'none'}.{hint}"
    )


def several(value: Any) -> list[Any]:
    """Return a list from one item, several, or None. R sends a vector of one as a scalar."""
    if value is None:
        return []
    if isinstance(value, str | bytes) or not isinstance(value, Iterable):
        return [value]
    return list(value)
