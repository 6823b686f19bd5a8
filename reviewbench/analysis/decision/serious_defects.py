"""Whether a challenger keeps the serious defects that the baseline catches."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import comb

from reviewbench.analysis.decision import notation
from reviewbench.analysis.decision.clauses import (
    SETTLE_THE_UNDECIDED,
    Bound,
    Clause,
    ClauseKind,
    Rates,
    Result,
    Scenarios,
)
from reviewbench.analysis.decision.margins import multiples
from reviewbench.analysis.decision.pairing import Both, Pairing, in_each
from reviewbench.analysis.figures.intervals import MIN_FAMILIES
from reviewbench.analysis.figures.tally import Array, Tally
from reviewbench.support.writing.phrases import counted

_MORE_EVIDENCE = "To settle it, add cases with serious defects, or repetitions on the cases that have them."


class SeriousDefects:
    """Serious references, then the concerns that describe none of them and are serious or may yet be.

    A claim that raters found unsupported catches nothing.
    """

    def __init__(self, pairing: Pairing, least: float, *, by_matches_alone: bool = False) -> None:
        """`by_matches_alone` takes only the references, and lets a match that is not yet rated catch one."""
        tally = self.tally = pairing.tally
        references, concerns = tally.references, tally.concerns
        others = (concerns.serious | concerns.might_be_serious) & ~concerns.in_serious_reference
        self._references = np.flatnonzero(references.serious_defect)
        self._concerns = np.flatnonzero(others & (not by_matches_alone))
        self._proven = references.credible if by_matches_alone else references.proven
        self.case = np.concatenate([references.case[self._references], concerns.case[self._concerns]])
        self.runs = Both(*(tally.sums.runs[arm, self.case] for arm in pairing.arms))
        helps = pairing.weights.ours > least * pairing.weights.theirs
        plain = self._caught(pairing, np.zeros_like(helps))
        is_open = pairing.undecided.any() or concerns.might_be_serious.any()
        extremes = [self._caught(pairing, granted) for granted in (~helps, helps)] if is_open else [plain, plain]
        self.caught = Scenarios(plain, *extremes)
        """By defect: the share of each arm's runs that catch it."""
        self.by_case = in_each(self.caught, lambda caught: Both(*(tally.by_case(self.case, each) for each in caught)))

    def _caught(self, pairing: Pairing, granted: Array) -> Both:
        """If, of the concerns that are undecided, those `granted` prove true and serious."""
        references, concerns = self.tally.references, self.tally.concerns
        concern, reference = references.matches.T

        def of(arm: int, weights: Array) -> Array:
            runs = np.maximum(self.tally.sums.runs[arm, references.case], 1)
            hoped = np.bincount(reference, (weights * (granted & concerns.undecided))[concern], len(runs))
            known = np.minimum(self._proven[arm] / runs + hoped, references.credible[arm] / runs)
            others = weights * (concerns.serious | (granted & concerns.might_be_serious))
            return np.concatenate([known[self._references], others[self._concerns]])

        return Both(*map(of, pairing.arms, pairing.weights))

    def lost(self, cases: Tally, caught: Both) -> Array:
        return np.asarray(cases.chosen[self.case] & (caught.ours == 0) & (caught.theirs > 0.5))

    def surely_lost(self, cases: Tally) -> Array:
        """Where the challenger has no undecided concern that may yet prove to be the same defect."""
        hope = self.by_case.best.ours > self.by_case.plain.ours
        return np.asarray(self.lost(cases, self.caught.plain) & ~hope[self.case])

    def gained(self, cases: Tally) -> Array:
        return self.lost(cases, Both(self.caught.plain.theirs, self.caught.plain.ours))

    def tested(self, cases: Tally) -> int:
        """How many either arm caught."""
        return int(np.count_nonzero(cases.chosen[self.case] & (self.caught.plain.ours + self.caught.plain.theirs > 0)))


class SeriousMargin:
    """It catches nearly as many, or else it loses none and catches no fewer."""

    kind = ClauseKind.MARGIN

    def __init__(self, defects: SeriousDefects, cases: Tally, least: float) -> None:
        self.defects, self.cases = defects, cases
        self.found = multiples(cases, defects.by_case, "the baseline catches none")
        subject = "Its number of serious defects caught, as a share of the baseline's,"
        self.bound = Bound("serious_margin", self.kind, subject, notation.PERCENT, least, True, self.found)

    def result(self, rates: Rates) -> Result:
        return Result.MET if self._loses_nothing(self.defects.caught.worst) else self.bound.result(rates)

    def falls_short(self) -> bool:
        return self.bound.falls_short()

    def is_clearly_short(self, rates: Rates) -> bool:
        """Few defects give a wide interval or none, but catching none of several, or losing many, is clear."""
        losses = LossLimit(self.defects, self.cases, 0)
        catches_none = not self.found.best.total and losses.losses.sure > 1
        is_missed = Result.MISSED in (self.result(rates), losses.result(rates))
        return catches_none or (self.falls_short() and is_missed)

    def clause(self, rates: Rates) -> Clause:
        clause, tested = self.bound.clause(rates), self.defects.tested(self.cases)
        basis = f"This was tested on {counted(tested, 'serious defect')}."
        if clause.result != Result.MET and self.result(rates) == Result.MET:
            sentence = f"It loses no serious defect, and catches at least as many as the baseline. {basis}"
            if not tested:
                sentence = "Neither arm caught a serious defect, so this clause tested nothing."
            return Clause(name=clause.name, kind=self.kind, result=Result.MET, sentence=sentence, value=clause.value)
        changes: dict[str, object] = {"sentence": f"{clause.sentence} {basis}"}
        if clause.result == Result.OPEN and self._loses_nothing(self.defects.caught.plain):
            changes |= {"settle": SETTLE_THE_UNDECIDED, "families_needed": None}
        elif clause.result == Result.OPEN and self.found.plain.families < MIN_FAMILIES:
            changes["settle"] = _MORE_EVIDENCE
        return clause.model_copy(update=changes)

    def _loses_nothing(self, caught: Both) -> bool:
        surplus = (caught.ours - caught.theirs) @ self.cases.chosen[self.defects.case]
        return bool(surplus > -1e-9) and not self.defects.lost(self.cases, caught).any()


@dataclass
class TuningBar:
    """An arm may be fitted to tuning cases, so they cannot reject it or help it. Serious losses there still block."""

    margins: dict[str, SeriousMargin]
    """By the words for where each is taken."""
    kind = ClauseKind.MARGIN

    def result(self, rates: Rates) -> Result:
        return Result.OPEN if self._blocking(rates) else Result.MET

    def falls_short(self) -> bool:
        return False

    def clause(self, rates: Rates) -> Clause:
        sentence, settle = "The tuning cases show no loss of serious defects that would bar adoption.", None
        if where := self._blocking(rates):
            sentence = f"On {where}, it loses too many serious defects. {self.margins[where].clause(rates).sentence}"
            settle = "That bars adoption, whatever the holdout shows. Mend the arm, and try it on a new holdout."
        result = self.result(rates)
        return Clause(name="serious_margin.tuning", kind=self.kind, result=result, sentence=sentence, settle=settle)

    def _blocking(self, rates: Rates) -> str | None:
        return next((where for where, margin in self.margins.items() if margin.is_clearly_short(rates)), None)


class _Losses(NamedTuple):
    sure: int
    possible: int
    gained: int


@dataclass
class LossLimit:
    """The lead's own limit on serious defects lost, set against the reverse count and against chance."""

    defects: SeriousDefects
    cases: Tally
    allowed: int
    kind = ClauseKind.REQUIREMENT

    def __post_init__(self) -> None:
        defects, cases = self.defects, self.cases
        masks = defects.surely_lost(cases), defects.lost(cases, defects.caught.worst), defects.gained(cases)
        self.losses = _Losses._make(map(np.count_nonzero, masks))

    def result(self, rates: Rates) -> Result:
        if self._accepts(self.losses.possible):
            return Result.MET
        return Result.MISSED if self.falls_short() and self._chance() < rates.missing / 2 else Result.OPEN

    def falls_short(self) -> bool:
        return not self._accepts(self.losses.sure)

    def clause(self, rates: Rates) -> Clause:
        result, (sure, possible, gained) = self.result(rates), self.losses
        sentence, settle = f"Of serious defects that most runs catch, it loses {sure:,} and gains {gained:,}.", None
        if result == Result.MISSED:
            sentence += " That is more than chance explains."
        elif self.falls_short():
            sentence, settle = f"{sentence} Chance could still explain that.", _MORE_EVIDENCE
        elif result == Result.OPEN:
            sentence, settle = f"{sentence} Another {possible - sure:,} may prove lost.", SETTLE_THE_UNDECIDED
        return Clause(
            name="max_lost_serious",
            kind=self.kind,
            result=result,
            sentence=f"{sentence} The rule allows {self.allowed:,}, or fewer than it gains.",
            settle=settle,
            value=sure,
            limit=self.allowed,
        )

    def _accepts(self, lost: int) -> bool:
        return lost <= self.allowed or lost < self.losses.gained

    def _chance(self) -> float:
        """At most the chance that two identical arms would show a net loss in this many families.

        Each defect's catches are dealt at random among both arms' runs. Defects of one family may rise and fall
        together, so their chances are added, up to the half that symmetry allows when the arms ran equally often.
        """
        defects, cases = self.defects, self.cases
        (ours, theirs), caught = defects.runs, defects.caught.plain
        total = np.rint(caught.ours * ours + caught.theirs * theirs)
        alone = comb(theirs, total) / comb(ours + theirs, total) * (2 * total > theirs) * cases.chosen[defects.case]
        family = cases.family[defects.case]
        chances = np.minimum(np.bincount(family, alone), np.where(np.bincount(family, ours != theirs), 1, 0.5))
        net = np.bincount(family, defects.surely_lost(cases) * 1 - defects.gained(cases))
        distribution = np.ones(1)
        for chance in chances[chances > 0]:
            distribution = np.convolve(distribution, (1 - chance, chance))
        return float(distribution[np.count_nonzero(net > 0) :].sum())
