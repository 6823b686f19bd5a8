"""How far the labels that several raters gave to the same things agree."""

from collections.abc import Sequence
from typing import NamedTuple

import krippendorff
import numpy as np
import pandas as pd

from reviewbench.analysis.figures.estimates import Estimate, Figures
from reviewbench.analysis.figures.intervals import Ratio, Scale
from reviewbench.analysis.figures.sql import Workspace, rows_of, workspace
from reviewbench.analysis.figures.tally import Array

NO_OVERLAP = "no concern has two first-round ratings"


class LabelAgreement(Figures):
    concerns: int
    observed: float | None
    alpha: Estimate
    ac1: Estimate
    labels: dict[str, int]


class LabelCounts(NamedTuple):
    """One question's answers, on the units that have at least two."""

    units: Array
    counts: Array
    """By unit and label."""
    observed: float
    ac1: float

    def alpha(self, *, ordinal: bool = False) -> float | None:
        if np.count_nonzero(self.counts.sum(axis=0)) < 2:
            return None
        return float(
            krippendorff.alpha(value_counts=self.counts, level_of_measurement="ordinal" if ordinal else "nominal")
        )

    def alpha_with_interval(self, family: Array, *, ordinal: bool) -> Estimate:
        """Alpha is 1 - observed / expected disagreement. The observed part is a share, and lends alpha its interval."""
        counts, value = self.counts, self.alpha(ordinal=ordinal)
        if value is None:
            return Estimate(reason="every rating has the same label")
        totals, raters = counts.sum(axis=0), counts.sum(axis=1)
        ranks = totals.cumsum() - totals / 2
        distance = np.subtract.outer(ranks, ranks) ** 2 if ordinal else 1 - np.eye(len(totals))
        distance = distance / distance[np.ix_(totals > 0, totals > 0)].max()
        expected = totals @ distance @ totals / (totals.sum() * (totals.sum() - 1))
        apart = ((counts @ distance) * counts).sum(axis=1) / (raters - 1)
        # The ratings of one concern make one observation between them, not one each.
        top, bottom = (np.bincount(family[self.units], part / raters.mean()) for part in (apart, raters))
        share = Ratio(top, bottom, Scale.SHARE, NO_OVERLAP).estimate()
        if share.low is None or share.high is None:
            return Estimate(value=value, reason=share.reason)
        low, high = 1 - share.high / expected, 1 - share.low / expected
        return Estimate(value=value, low=min(max(low, -1), value), high=high)


def count_labels(database: Workspace, choices: dict[str, int], **frames: pd.DataFrame) -> dict[str, LabelCounts]:
    """From the table `labels`. `choices` says how many labels each question has, and a label is numbered from 0."""
    questions = pd.DataFrame({"question": pd.Series(list(choices), dtype=object), "choices": list(choices.values())})
    found = database.run("agreement", questions=questions, **frames)["by_question"]
    counted = {}
    for question, units, labels, given, observed, ac1 in rows_of(
        found, "question", "units", "labels", "given", "observed", "ac1"
    ):
        distinct, row = np.unique(np.asarray(units), return_inverse=True)
        counts = np.zeros((len(distinct), choices[question]), dtype=int)
        counts[row, labels] = given
        counted[question] = LabelCounts(distinct, counts, observed, ac1)
    return counted


def count_one_question(units: Sequence[int] | Array, labels: Sequence[int] | Array, choices: int) -> LabelCounts | None:
    given = pd.DataFrame({"question": "only", "unit": np.array(units, dtype=int), "label": np.array(labels, dtype=int)})
    with workspace() as database:
        return count_labels(database, {"only": choices}, labels=given).get("only")


def label_agreement(
    counted: LabelCounts | None, names: Sequence[str], family: Array, *, ordinal: bool = False, lack: str = NO_OVERLAP
) -> LabelAgreement:
    """`family` is by unit. Where labels are ordinal, a near miss counts for less in alpha."""
    if counted is None:
        missing, none = Estimate(reason=lack), dict.fromkeys(map(str, names), 0)
        return LabelAgreement(concerns=0, observed=None, alpha=missing, ac1=missing, labels=none)
    return LabelAgreement(
        concerns=len(counted.units),
        observed=counted.observed,
        alpha=counted.alpha_with_interval(family, ordinal=ordinal),
        ac1=Estimate(value=counted.ac1),
        labels=dict(zip(map(str, names), counted.counts.sum(axis=0).tolist(), strict=True)),
    )
