"""The sums behind every figure. They are counted once, and kept as arrays with a row for each arm."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from reviewbench.analysis.snapshot.study_facts import Snapshot
from reviewbench.domain.vocabulary import CLAIM_VERDICTS, PENDING

Array = NDArray[Any]
Columns = dict[str, Array]

VERDICTS = (*CLAIM_VERDICTS, PENDING)
PRECISIONS = ("precision", "worst_precision", "best_precision")
SUPPORTED, UNSUPPORTED, UNRESOLVED, AWAITING = range(len(VERDICTS))


class Grouping(NamedTuple):
    by: str
    """kind, clean or split."""
    name: str


ALL_CASES = Grouping("", "all")


class Share(NamedTuple):
    """By arm and case, as queries/precision_and_recall.sql defines them."""

    part: Array
    whole: Array


@dataclass(frozen=True)
class CaseSums:
    """By arm and case. Counts are means over the arm's counted runs there."""

    runs: Array
    failed: Array
    supported: Array
    unsupported: Array
    unresolved: Array
    pending: Array
    cost: Array
    excluded_cost: Array
    """In all, unlike the means."""
    unpriced: Array
    excluded_unpriced: Array


@dataclass(frozen=True)
class ConcernTally:
    case: Array
    verdict: Array
    published: Array
    """By arm and concern: in how many runs."""
    withheld: Array
    matched: Array
    """Somebody has checked it against its case's references."""
    serious: Array
    might_be_serious: Array
    """Pending, unresolved though a rater called it serious, or yet to be matched on a case with a serious reference."""
    minor: Array
    """Supported, no match for a reference, and cosmetic, pre-existing or of a minor severity."""
    worthwhile: Array
    """Supported and not minor."""
    undecided: Array
    """Unresolved or pending, or minor only until it has been matched."""
    rater_seconds: Array
    """NaN where no rating was timed."""
    in_serious_reference: Array


@dataclass(frozen=True)
class ReferenceTally:
    case: Array
    caught: Array
    """By arm and reference: in how many runs."""
    credible: Array
    """The same, without claims that raters found unsupported."""
    proven: Array
    """The same, by supported claims alone."""
    matches: Array
    """A row for each match: the concern and the reference."""
    serious: Array
    """By its own labels, where it has a severity. Recall is broken down by this."""
    serious_defect: Array
    """Serious, or described by a serious concern: the graver of the two stands."""
    category: Array
    severity: Array


@dataclass(frozen=True)
class Slots:
    """Counted runs by arm and slot. A slot is one case and repetition, so two arms' runs in it are a pair."""

    case: Array
    repetition: Array
    run: Array
    """The run's position, or -1."""
    completed: Array
    seconds: Array
    cost: Array
    """With an equal part of what the arm's excluded attempts on that case cost."""

    def place(self, by_run: Iterable[float | None]) -> Array:
        """A value for each run, laid out by arm and slot, with NaN where there is none."""
        return np.array([*by_run, None], dtype=float)[self.run]


@dataclass(frozen=True)
class Tally:
    snapshot: Snapshot
    arms: list[str]
    chosen: Array
    """The cases that figures are taken over."""
    groups: dict[Grouping, Array]
    family: Array
    reference_count: Array
    checked: Array
    """Cases on which every arm's published concerns have been checked against the references."""
    sums: CaseSums
    concerns: ConcernTally
    references: ReferenceTally
    slots: Slots
    run_counts: Columns
    arm_totals: Columns
    shares: dict[str, Share]
    in_group: dict[tuple[str, int, Grouping], float]
    """Each share's value, by its name, arm and group of cases. One that is undefined is absent."""
    in_repetition: dict[tuple[str, int, int], float]

    def only(self, cases: Array) -> Self:
        """The same study, narrowed to the cases where the mask is true."""
        return replace(self, chosen=self.chosen & cases)

    def only_named(self, names: Collection[str]) -> Self:
        return self.only(np.array([case.name in names for case in self.snapshot.cases], dtype=bool))

    def ran(self, *arms: int) -> Array:
        """The chosen cases on which each of these arms has a counted run."""
        cases = self.chosen
        for arm in arms:
            cases = cases & (self.sums.runs[arm] > 0)
        return cases

    def matched(self, *arms: int) -> Array:
        """The chosen cases that these arms ran, and where all that they published is checked against any references."""
        waiting = ~self.concerns.matched & self.concerns.published[list(arms)].any(axis=0)
        return np.asarray(self.ran(*arms) & (self.checked | (self.by_case(self.concerns.case, waiting) == 0)))

    def finished(self, *arms: int) -> Array:
        """The chosen cases that these arms ran, and where all that they published is rated and matched."""
        pending = (self.concerns.verdict == AWAITING) & self.concerns.published[list(arms)].any(axis=0)
        return np.asarray(self.matched(*arms) & (self.by_case(self.concerns.case, pending) == 0))

    def count_families(self, cases: Array) -> int:
        return int(np.count_nonzero(np.bincount(self.family[cases])))

    def weights(self, arm: int) -> Array:
        """What each concern counts for this arm: the share of its runs on the case that published it."""
        return np.asarray(self.concerns.published[arm] / np.maximum(self.sums.runs[arm], 1)[self.concerns.case])

    def published_by_case(self, arm: int, among: Array) -> Array:
        """How many of these concerns one of the arm's runs on each case publishes, on average."""
        return self.by_case(self.concerns.case, self.weights(arm) * among)

    def by_case(self, cases: Array, values: Array) -> Array:
        return np.bincount(cases, values, minlength=len(self.chosen))
