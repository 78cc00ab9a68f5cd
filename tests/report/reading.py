"""Builds small scorers, and reads reports back as a person would."""

import re

import pandas as pd
from lxml import html

import sccs

#: Arguments that keep a report quick when a test is not about these parts.
QUICK = {"figures": False, "horizons": [32], "anchor_quantiles": [0.9]}
QUICK_TESTS = QUICK | {"refits": False, "n_bootstrap": 50, "n_permutations": 199}
NUMBER = r"−?\d[\d,]*(?:\.\d+)?"


def scorer(adata, kind=None, **options):
    fates = adata.obs["cell_type"].cat.categories.tolist()[1:]
    kind = kind or (sccs.PairScorer if adata.obs["condition"].nunique() == 2 else sccs.MultiScorer)
    if kind is not sccs.SingleScorer:
        options |= {"condition_obs_key": "condition", "replicate_obs_key": "replicate"}
    options = {"obs_key": "cell_type", "ordering": "pseudotime"} | options
    return kind(adata, "Progenitor", fates, **options)


def small(**options):
    return sccs.datasets.simulate(**{"n_cells": 600, "n_fates": 2, "n_neighbors": 15} | options)


def text(element):
    return " ".join(element.text_content().split())


def rounds_to(printed, value):
    """Whether a printed number is the value, to as many decimals as it shows."""
    decimals = len(printed.partition(".")[2])
    shown = float(printed.replace("−", "-").replace(",", ""))
    return abs(shown - value) <= 0.5 * 10**-decimals + 1e-12


def agree(printed, values):
    numbers = re.findall(NUMBER, printed) if isinstance(printed, str) else list(printed)
    return len(numbers) == len(values) and all(map(rounds_to, numbers, values))


def stored(report, name):
    return pd.read_csv(report.folder / "tables" / f"{name}.csv")


class Page:
    def __init__(self, report):
        self.tree = html.fromstring(report.html.read_text(encoding="utf-8"))
        self.text = text(self.tree.find(".//main"))
        self.paragraphs = {}
        for element in self.tree.find(".//main"):
            if element.tag == "h2":
                section = self.paragraphs[text(element)] = []
            else:
                section += map(text, element if element.tag == "ul" else [element])

    def __getitem__(self, section):
        return " ".join(self.paragraphs[section])

    def rows(self, name):
        rows = self.tree.xpath(f"//div[@id='table-{name}']//tbody/tr[td]")
        return [[text(cell) for cell in row] for row in rows]
