"""Which cells form which samples, and how the samples are related."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from sccs import limits
from sccs._arguments import choice, several
from sccs._labels import Labels, column, natural_order, refuse_gaps
from sccs._typing import Floats, Ints, Mask
from sccs.errors import InputError, listing
from sccs.stats.layout import Layout, indicators, pairing

DESIGNS = ("independent", "paired")
_ARGUMENTS = ("condition", "replicate", "condition_order", "design", "block", "covariates")


@dataclass(frozen=True, eq=False)
class Design:
    """The samples of an experiment. A sample is one replicate in one condition.

    Attributes
    ----------
    conditions
        The names of the conditions, in the order of comparison.
    sample_conditions, sample_replicates
        Each sample's position in ``conditions``, and its replicate's name.
    sample_units
        Each sample's independent unit. The samples of one donor share it in a paired design.
    cell_sample
        The sample of every cell, tested or not; -1 if it has none.
    block, blocks, sample_blocks
        The name of the block column, its labels, and each sample's position among them. The
        position is -1 without blocks, and for a sample with no tested cell.
    covariates
        For each covariate, its columns in the model, with one row for each sample.
    argument_names
        The caller's names of the arguments, for messages.
    """

    conditions: tuple[str, ...]
    sample_conditions: Ints
    sample_replicates: tuple[str, ...]
    sample_units: Ints
    cell_sample: Ints
    block: str | None
    blocks: tuple[str, ...]
    sample_blocks: Ints
    covariates: Mapping[str, Floats]
    argument_names: Mapping[str, str]

    @property
    def n_samples(self) -> int:
        """The number of samples, with or without tested cells."""
        return len(self.sample_replicates)

    @property
    def kind(self) -> str:
        """One of "independent", "paired" and "partly paired"."""
        return pairing(self.sample_units, len(self.conditions))

    @cached_property
    def samples(self) -> pd.DataFrame:
        """The replicate, condition and block of each sample, by condition and then replicate."""
        return pd.DataFrame(
            {
                "replicate": self.sample_replicates,
                "condition": [self.conditions[code] for code in self.sample_conditions],
                "block": [(*self.blocks, None)[code] for code in self.sample_blocks],
            }
        )

    def sample_name(self, sample: int) -> str:
        """Name a sample as "replicate (condition)"."""
        condition = self.conditions[self.sample_conditions[sample]]
        return f"{self.sample_replicates[sample]} ({condition})"

    def code(self, condition: Any, argument: str) -> int:
        """Return the position of a condition that the user named."""
        return Labels(self.sample_conditions, self.conditions).code(condition, argument)

    def layout(self, conditions: Sequence[int], included: Mask) -> Layout:
        """Return the included samples of some conditions, which are numbered as given."""
        position = np.full(len(self.conditions), -1)
        position[list(conditions)] = np.arange(len(conditions))
        samples = np.flatnonzero(included & (position[self.sample_conditions] >= 0))
        blocks = np.unique(self.sample_blocks[samples], return_inverse=True)[1]
        names = self.argument_names
        terms = {
            f"`{names['covariates']}` column {name!r}": columns[samples]
            for name, columns in self.covariates.items()
        }
        if self.block is not None:
            terms[f"`{names['block']}` column {self.block!r}"] = indicators(blocks)[:, 1:]
        return Layout(
            samples=samples,
            names=tuple(self.conditions[code] for code in conditions),
            conditions=position[self.sample_conditions[samples]],
            units=np.unique(self.sample_units[samples], return_inverse=True)[1],
            blocks=blocks,
            terms=terms,
            has_covariates=bool(self.covariates),
        )


def build_design(
    cells: pd.DataFrame,
    tested: Mask,
    *,
    condition: str,
    replicate: str,
    condition_order: Sequence[Any] | None = None,
    design: str | None = None,
    block: str | None = None,
    covariates: str | Sequence[str] | None = None,
    argument_names: Mapping[str, str] | None = None,
) -> Design:
    """Read and check the design of an experiment from a table of cells.

    Parameters
    ----------
    cells
        One row for each cell.
    tested
        Marks the cells whose scores are compared.
    condition, replicate
        The columns with each cell's condition and biological replicate.
    condition_order
        The conditions to compare, reference first. By default all, in natural order or that of a
        categorical column.
    design
        "paired" if a replicate id that occurs in several conditions is one donor, "independent"
        if the id was merely reused. Needed only when such ids exist.
    block
        A column such as batch, litter or sex. Labels are permuted within its levels.
    covariates
        Columns to adjust for, numeric or categorical, each constant within a sample.
    argument_names
        Other names for these arguments, to use in messages.

    Returns
    -------
    Design

    Examples
    --------
    >>> cells = pd.DataFrame({"donor": list("aabb") * 5, "drug": ["no", "yes"] * 10})
    >>> tested = np.ones(20, dtype=bool)
    >>> build_design(cells, tested, condition="drug", replicate="donor", design="paired").kind
    'paired'
    """
    names = {name: name for name in _ARGUMENTS} | dict(argument_names or {})
    tested = np.asarray(tested, dtype=bool)
    conditions = _conditions(cells, tested, condition, condition_order, names)
    tested = tested & (conditions.codes >= 0)
    replicates = _complete_labels(cells, tested, replicate, names["replicate"])
    _refuse_cell_ids(replicates, tested, replicate, names["replicate"])
    replicates = _reordered(replicates, natural_order(replicates.names))
    cell_sample, sample_conditions, codes = _samples(conditions, replicates, names["replicate"])
    ids = tuple(replicates.names[code] for code in codes)
    reader = _SampleColumns(cells, tested, cell_sample[tested], ids)
    blocks = Labels(np.full(len(ids), -1), ())
    if block is not None:
        blocks = reader.labels(block, names["block"])
    built = Design(
        conditions=conditions.names,
        sample_conditions=sample_conditions,
        sample_replicates=ids,
        sample_units=_units(codes, replicates.names, design, names),
        cell_sample=cell_sample,
        block=None if block is None else str(block),
        blocks=blocks.names,
        sample_blocks=blocks.codes,
        covariates={
            str(key): reader.covariate(key, names["covariates"]) for key in several(covariates)
        },
        argument_names=names,
    )
    populated = np.bincount(cell_sample[tested], minlength=len(ids)) > 0
    built.layout(range(len(conditions.names)), populated).check()
    return built


def _complete_labels(cells: pd.DataFrame, tested: Mask, key: Any, argument: str) -> Labels:
    labels = Labels.read(column(cells, key, argument), argument)
    refuse_gaps(tested & (labels.codes < 0), key, argument)
    return labels


def _reordered(labels: Labels, names: Sequence[str]) -> Labels:
    position = {name: code for code, name in enumerate(names)}
    recode = np.array([*(position.get(name, -1) for name in labels.names), -1])
    return Labels(recode[labels.codes], tuple(names))


def _conditions(
    cells: pd.DataFrame, tested: Mask, key: str, order: Any, names: Mapping[str, str]
) -> Labels:
    labels = _complete_labels(cells, tested, key, names["condition"])
    source = f"`{names['condition']}` column {key!r}"
    if order is not None:
        argument = names["condition_order"]
        wanted = [labels.names[labels.code(label, argument)] for label in several(order)]
        if len(set(wanted)) < len(wanted):
            raise InputError(f"`{argument}` is {listing(wanted)}. Name each condition once.")
        labels, source = _reordered(labels, wanted), f"`{argument}`"
    if not 2 <= len(labels.names) <= limits.MAX_CONDITIONS:
        raise InputError(
            f"{source} must give from 2 to {limits.MAX_CONDITIONS} conditions to compare; "
            f"found {len(labels.names):,}: {listing(labels.names) or 'none'}."
        )
    return labels


def _refuse_cell_ids(replicates: Labels, tested: Mask, key: str, argument: str) -> None:
    found, cells = np.count_nonzero(np.bincount(replicates.codes[tested])), tested.sum()
    if 2 * found > cells:
        raise InputError(
            f"`{argument}` column {key!r} has {found:,} values for {cells:,} tested cells, so "
            "these look like cell ids. Name the column of animals, donors or cultures."
        )


def _samples(conditions: Labels, replicates: Labels, argument: str) -> tuple[Ints, Ints, Ints]:
    """Return each cell's sample, and each sample's condition and replicate."""
    width = max(len(replicates.names), 1)
    labelled = (conditions.codes >= 0) & (replicates.codes >= 0)
    keys = conditions.codes[labelled].astype(np.int64) * width + replicates.codes[labelled]
    present = np.flatnonzero(np.bincount(keys))
    if len(present) > limits.MAX_SAMPLES:
        raise InputError(
            f"`{argument}` gives {len(present):,} samples, and the limit is "
            f"{limits.MAX_SAMPLES:,}. Name the column of animals, donors or cultures."
        )
    cell_sample = np.full(len(labelled), -1, dtype=np.int32)
    cell_sample[labelled] = np.searchsorted(present, keys)
    return cell_sample, present // width, present % width


def _units(codes: Ints, ids: Sequence[str], design: Any, names: Mapping[str, str]) -> Ints:
    shared = [ids[code] for code in np.flatnonzero(np.bincount(codes) > 1).tolist()]
    replicate, argument = names["replicate"], names["design"]
    if design is None and shared:
        raise InputError(
            f"`{replicate}` has ids that occur in more than one condition: {listing(shared)}. "
            f"If each is one donor or animal measured in several conditions, set `{argument}` to "
            "'paired'. If they are different individuals that share a name, set it to "
            "'independent'."
        )
    if design is None or choice(design, argument, DESIGNS) == "independent":
        return np.arange(len(codes))
    if not shared:
        raise InputError(
            f"`{argument}` is 'paired', but no id in `{replicate}` occurs in more than one "
            "condition. Name the column that identifies the donor, or use 'independent'."
        )
    return np.unique(codes, return_inverse=True)[1]


@dataclass(frozen=True)
class _SampleColumns:
    """Reads columns that have one value for each sample, from the tested cells."""

    cells: pd.DataFrame
    tested: Mask
    tested_sample: Ints
    ids: tuple[str, ...]

    def labels(self, key: Any, argument: str) -> Labels:
        labels = _complete_labels(self.cells, self.tested, key, argument)
        labels = _reordered(labels, natural_order(labels.names))
        return Labels(self._constant(labels.codes, -1, key, argument), labels.names)

    def covariate(self, key: Any, argument: str) -> Floats:
        found = column(self.cells, key, argument)
        if not pd.api.types.is_numeric_dtype(found):
            return indicators(self.labels(key, argument).codes)[:, 1:]
        values = found.to_numpy(dtype=np.float64, na_value=np.nan)
        refuse_gaps(self.tested & ~np.isfinite(values), key, argument)
        return self._constant(values, np.nan, key, argument)[:, None]

    def _constant(self, values: Any, absent: float, key: Any, argument: str) -> Any:
        values = values[self.tested]
        result = np.full(len(self.ids), absent, dtype=values.dtype)
        result[self.tested_sample] = values
        varying = np.unique(self.tested_sample[result[self.tested_sample] != values])
        if len(varying):
            raise InputError(
                f"`{argument}` column {key!r} varies among the cells of replicates "
                f"{listing(dict.fromkeys(self.ids[sample] for sample in varying))}. It must have "
                "one value for each replicate in each condition: summarise it, or leave it out."
            )
        return result
