"""The record from which a report can be written again.

The caller reads the data and builds the scorer, and the record does the rest:

>>> import sccs
>>> adata, folder = sccs.datasets.simulate(n_cells=400), getfixture("tmp_path")
>>> scorer = sccs.SingleScorer(adata, "Progenitor", ["A", "B", "C"], "cell_type", "pseudotime")
>>> first = scorer.report(folder / "first", figures=False)
>>> record = Provenance.read(folder / "first" / "provenance.json")
>>> again = getattr(sccs, record.scorer)(adata, **record.scorer_arguments())
>>> record.reproduce(again, folder / "second").provenance.tables == record.tables
True
"""

import hashlib
import json
import platform
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from inspect import signature
from pathlib import Path
from typing import Any

import numpy as np

from sccs import limits
from sccs._arguments import several
from sccs._labels import label_text
from sccs.analysis.experiment import Experiment
from sccs.analysis.problem import Problem
from sccs.analysis.storage import versions
from sccs.errors import InputError, listing
from sccs.io.atomic import PathLike
from sccs.stats import Settings

FILE_NAME = "provenance.json"
FORMAT, FORMAT_VERSION = "sccs-report", 1


@dataclass(frozen=True)
class Provenance:
    """What a report was made from.

    Attributes
    ----------
    scorer
        The name of the scorer's class.
    arguments
        The scorer's arguments, apart from the data and those in ``in_memory``.
    in_memory
        The arguments that were a matrix, a vector or a choice of cells, which no file names.
    report_arguments
        The arguments of ``report``, with the seed.
    inputs
        The SHA-256 of each array that decides the results.
    tables
        The SHA-256 of each CSV file in the report's ``tables`` folder.
    versions
        The versions of sccs, Python and the numerical libraries.
    source
        The caller's own note of where the data came from.
    """

    scorer: str
    arguments: dict
    in_memory: list
    report_arguments: dict
    inputs: dict
    tables: dict
    versions: dict
    source: dict

    @classmethod
    def read(cls, path: PathLike, argument: str = "provenance") -> "Provenance":
        """Read a ``provenance.json``, or the one in a report's folder, and check its version."""
        path = Path(path).expanduser()
        path = path / FILE_NAME if path.is_dir() else path
        refusal = f"`{argument}` is {str(path)!r}, which"
        remedy = f"Give the {FILE_NAME} of a report."
        try:
            if path.stat().st_size > limits.MAX_PROVENANCE_BYTES:
                raise ValueError("it is too large")
            stored = json.loads(path.read_bytes())
        except (OSError, ValueError) as error:
            reason = getattr(error, "strerror", error)
            raise InputError(f"{refusal} cannot be read as JSON ({reason}). {remedy}") from None
        if not isinstance(stored, dict) or stored.get("format") != FORMAT:
            raise InputError(f"{refusal} is not a record of sccs. {remedy}")
        if (found := stored.get("format_version")) != FORMAT_VERSION:
            raise InputError(
                f"{refusal} has format version {found!r}; this sccs reads version "
                f"{FORMAT_VERSION}. Install the version of sccs that the file names."
            )
        kinds: dict[str, Any] = {field.name: field.type for field in fields(cls)}
        damaged = [name for name, kind in kinds.items() if not isinstance(stored.get(name), kind)]
        if damaged or stored["scorer"] not in ("SingleScorer", "PairScorer", "MultiScorer"):
            raise InputError(f"{refusal} has no usable {listing(damaged or ['scorer'])}. {remedy}")
        return cls(**{name: stored[name] for name in kinds})

    def to_json(self) -> str:
        """Return the text of the file."""
        stored = {"format": FORMAT, "format_version": FORMAT_VERSION, **asdict(self)}
        return json.dumps(stored, indent=2, ensure_ascii=False) + "\n"

    def scorer_arguments(self, **supplied: Any) -> dict[str, Any]:
        """Return the scorer's keyword arguments. Those in ``in_memory`` must be ``supplied``."""
        if lacking := [name for name in self.in_memory if name not in supplied]:
            raise InputError(
                f"The report was written with {' and '.join(f'`{name}`' for name in lacking)} "
                "given as an object in memory, which cannot be rebuilt from a file. Run the "
                "script that wrote the report again. For a report that a file alone reproduces, "
                "store such objects in the data and give their names."
            )
        return self.arguments | supplied

    def reproduce(self, scorer: Any, folder: PathLike, **options: Any) -> Any:
        """Write the report again, or refuse if the scorer's inputs are not the recorded ones.

        ``options`` are further arguments of ``report``, such as ``progress`` or a new ``source``.
        """
        arguments = self.report_arguments | {"source": self.source} | options
        known = {*signature(scorer.report).parameters, *(field.name for field in fields(Settings))}
        if strange := [name for name in self.report_arguments if name not in known]:
            raise InputError(
                f"The record has the arguments {listing(strange)}, which this sccs does not know. "
                f"Install sccs {self.versions.get('sccs')}, which wrote it."
            )
        return scorer.report(folder, **arguments, reproduces=self)

    def check_inputs(self, found: Mapping[str, str]) -> None:
        """Raise unless these are the recorded hashes."""
        if changed := _differing(self.inputs, found):
            raise InputError(
                f"The input has changed since the report was written, in its "
                f"{' and '.join(changed)}. Give the original data, or write a new report."
            )

    def check_tables(self, new: "Provenance") -> None:
        """Raise unless a new report has exactly the recorded tables."""
        if changed := _differing(self.tables, new.tables):
            installs = [
                f"{n} {self.versions.get(n)}" for n in _differing(self.versions, new.versions)
            ]
            cause = (
                f"The record was made with {', '.join(installs)}: install that"
                if installs
                else "Another kind of processor can change the last digits: use the same machine"
            )
            raise InputError(
                f"The input is unchanged, but {listing(changed, 4)} did not come out exactly as "
                f"recorded, so nothing was written. {cause}, or write a new report to compare."
            )


def software() -> dict[str, str]:
    """Return the versions that the numbers rest on."""
    return versions() | {"python": platform.python_version()}


def plain_source(source: Any) -> dict[str, Any]:
    """Return the caller's note as JSON would give it back."""
    try:
        return json.loads(json.dumps(dict(source or {}), allow_nan=False))
    except (TypeError, ValueError) as error:
        raise InputError(
            f"`source` must be a dict of text, numbers, lists and dicts ({error})."
        ) from None


def hash_inputs(problem: Problem, experiment: Experiment | None) -> dict[str, str]:
    """Hash what decides the results, so that it does not matter how the data were stored."""
    walk, furcation, competing = problem.model.walk, problem.furcation, problem.model.competing
    ordering = problem.model.ordering
    hashes = {
        # Single precision, as weights that come from exp() can differ in their last bit.
        "graph": _digest(walk.indptr, walk.indices, walk.data.astype(np.float32)),
        "labels": _digest(furcation.role, furcation.fates, list(competing), *competing.values()),
        "ordering": _digest(np.nan_to_num(ordering), np.isnan(ordering)),
    }
    if experiment is not None:
        design = experiment.design
        hashes["design"] = _digest(
            design.samples.astype(object).fillna({"block": ""}).to_numpy().tolist(),
            design.cell_sample,
            design.sample_units.astype(np.int64),
            experiment.tested,
            *map(np.nan_to_num, design.covariates.values()),
        )
    return hashes


def describe_scorer(
    problem: Problem, experiment: Experiment | None, scope: str, given: Mapping[str, Any]
) -> tuple[dict[str, Any], list[str]]:
    """Return the scorer's arguments as plain data, and the names of those that are not."""
    described, labels = problem.describe(), problem.furcation.labels.names
    arguments = {name: described[name] for name in ("root", "branches", "obs_key")}
    arguments |= {
        "invert_ordering": problem.inverted,
        "allow_late_root": bool(given["allow_late_root"]),
        "vkey": given["vkey"],
        **asdict(problem.parameters),
    }
    ordering, matrix = given["ordering"], given["transition_matrix"]
    competing = _competing_labels(given["competing_outcomes"], labels)
    nameable = {
        "ordering": (ordering, problem.ordering_name != "a supplied vector"),
        "transition_matrix": (matrix, matrix is None or isinstance(matrix, str)),
        "competing_outcomes": (competing, len(competing) == len(problem.model.competing)),
    }
    if experiment is not None:
        arguments |= experiment.description | {"transition_scope": scope}
        population = arguments.pop("population")
        nameable["population"] = population, population != "chosen cells"
    arguments |= {name: value for name, (value, named) in nameable.items() if named}
    return arguments, [name for name, (_, named) in nameable.items() if not named]


def _competing_labels(given: Any, labels: tuple[str, ...]) -> dict[str, list[str]]:
    """Return the competing outcomes that were given by their labels."""
    groups = given if isinstance(given, Mapping) else {label: label for label in several(given)}
    named = {
        label_text(name): [label_text(item) for item in several(members)[: len(labels) + 1]]
        for name, members in groups.items()
    }
    return {n: own for n, own in named.items() if len(own) <= len(labels) and {*own} <= {*labels}}


def _digest(*parts: Any) -> str:
    digest = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            digest.update(f"{part.dtype.str}{part.shape}".encode())
            digest.update(np.ascontiguousarray(part).data)
        else:
            digest.update(json.dumps(part).encode())
    return digest.hexdigest()


def _differing(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    return [name for name in {**old, **new} if old.get(name) != new.get(name)]
