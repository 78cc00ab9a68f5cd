"""Lists, groups and weights as typed. A real label is never split, whatever it contains."""

import re
from collections.abc import Collection, Iterable
from fractions import Fraction

from sccs.errors import InputError

_TERM = re.compile(r"\s*(.+?)\s*=\s*([+-]?(?:\d+/[1-9]\d*|\d*\.?\d+(?:[eE][+-]?\d\d?)?))\s*(?:,|$)")


def split(typed: Iterable[str], known: Collection[str] = ()) -> list[str]:
    """Return the labels in repeated or comma-separated values.

    Examples
    --------
    >>> split(["a, b", "T, naive"], known=["T, naive"])
    ['a', 'b', 'T, naive']
    """
    return [
        part if part in known else part.strip()
        for text in typed
        for part in ([text] if text in known else text.split(","))
    ]


def groups(typed: Iterable[str], known: Collection[str]) -> dict[str, list[str]]:
    """Return the labels of each name in ``LABEL`` and ``NAME=LABEL,LABEL`` values.

    Examples
    --------
    >>> groups(["A,B", "CD=C,D", "CD=E", "x=1"], known=["x=1"])
    {'A': ['A'], 'B': ['B'], 'CD': ['C', 'D', 'E'], 'x=1': ['x=1']}
    """
    found: dict[str, list[str]] = {}
    for text in typed:
        name, mark, members = text.partition("=")
        labels = split([text], known)
        if mark and name and "," not in name and not set(labels) <= set(known):
            found.setdefault(name.strip(), []).extend(split([members], known))
        else:
            for label in labels:
                found.setdefault(label, []).append(label)
    return found


def numbers(text: str, argument: str) -> list[float]:
    """Return the numbers in ``NUMBER,NUMBER``."""
    try:
        return [float(part) for part in text.split(",")]
    except ValueError:
        raise InputError(f"`{argument}` is {text!r}. Give numbers separated by commas.") from None


def weights(text: str, argument: str) -> dict[str, float]:
    """Return the numbers in ``LABEL=NUMBER,LABEL=NUMBER``.

    Examples
    --------
    >>> weights("WT=-1, KO, low=1/2, KO, high=0.5", "contrast")
    {'WT': -1.0, 'KO, low': 0.5, 'KO, high': 0.5}
    """
    terms = list(_TERM.finditer(text))
    found = {term[1]: float(Fraction(term[2])) for term in terms}
    if not terms or "".join(term[0] for term in terms) != text or len(found) < len(terms):
        raise InputError(
            f"`{argument}` is {text!r}. Give each condition once, with a number: A=-1,B=1/2,C=0.5."
        )
    return found
