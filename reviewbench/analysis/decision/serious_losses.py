"""The hard requirement that no serious defect is lost, set against the reverse count and against chance."""

from dataclasses import dataclass

import numpy as np
from scipy.special import comb

from reviewbench.analysis.decision.clauses import LOST_SERIOUS, SETTLE_THE_UNDECIDED, Clause, ClauseKind, Rates, Result
from reviewbench.analysis.decision.requirements import unmatched
from reviewbench.analysis.figures.tally import AWAITING, Array, Tally
from reviewbench.analysis.snapshot.study_facts import ConcernFacts, ReferenceFacts
from reviewbench.support.phrases import counted, excerpt
from reviewbench.support.units import named

_NAMED = 2
_CLAIM_CHARACTERS = 160


@dataclass
class SeriousLosses:
    """A defect is lost when most baseline runs catch it and no challenger run does. Gained is the reverse."""

    tally: Tally
    arm: int
    baseline: int
    allowed: int
    kind: ClauseKind = ClauseKind.REQUIREMENT

    def __post_init__(self) -> None:
        tally, arms = self.tally, [self.arm, self.baseline]
        references, concerns = tally.references, tally.concerns
        self._references = np.flatnonzero(references.serious & (tally.chosen & tally.checked)[references.case])
        self._concerns = np.flatnonzero(concerns.serious & ~concerns.in_serious_reference & tally.chosen[concerns.case])
        self.cases = np.concatenate([references.case[self._references], concerns.case[self._concerns]])
        self.caught = np.hstack(
            [references.caught[arms][:, self._references], concerns.published[arms][:, self._concerns]]
        )
        self.runs = tally.sums.runs[arms][:, self.cases]
        self.lost, self.gained = _lost(self.caught, self.runs), _lost(self.caught[::-1], self.runs[::-1])
        doubtful = np.flatnonzero(concerns.might_be_serious & tally.chosen[concerns.case])
        runs = tally.sums.runs[arms][:, concerns.case[doubtful]]
        self.possibly_lost = int(_lost(concerns.published[arms][:, doubtful], runs).sum())

    def result(self, rates: Rates) -> Result:
        if self._is_acceptable(self.possibly_lost) and not unmatched(self.tally):
            return Result.MET
        beyond_chance = not self._is_acceptable(0) and self._chance() < rates.missing / 2
        return Result.MISSED if beyond_chance else Result.OPEN

    def clause(self, rates: Rates) -> Clause:
        result, lost, gained = self.result(rates), int(self.lost.sum()), int(self.gained.sum())
        sentence, settle = "It loses no serious defect that most baseline runs catch.", unmatched(self.tally)
        if lost:
            sentence = (
                f"It loses {counted(lost, 'serious defect')}, and gains {gained or 'none'}: {self._name_losses()}."
            )
        elif not len(self.cases):
            sentence = "No known defect is labelled serious, so none is lost."
        if result == Result.MISSED:
            sentence += " That is more than chance explains."
        elif not self._is_acceptable(0):
            sentence += " Chance could still explain that."
            settle = "To settle it, add repetitions on those cases, or more cases with serious defects."
        elif not self._is_acceptable(self.possibly_lost):
            sentence += f" It lacks {counted(self.possibly_lost, 'undecided concern')} that may prove serious."
            settle = SETTLE_THE_UNDECIDED
        return Clause(
            name=LOST_SERIOUS,
            kind=self.kind,
            result=result,
            sentence=sentence,
            settle=settle if result == Result.OPEN else None,
            value=lost,
            limit=self.allowed,
        )

    def _is_acceptable(self, more: int) -> bool:
        lost = self.lost.sum() + more
        return bool(lost <= self.allowed or lost < self.gained.sum())

    def _chance(self) -> float:
        """At most the chance that two identical arms would show a net loss in this many families.

        Each defect's catches are dealt at random among both arms' runs. Defects of one family may rise and fall
        together, so their chances are added, up to the half that symmetry allows when the arms ran equally often.
        """
        tally, concerns = self.tally, self.tally.concerns
        total, (ours, theirs) = self.caught.sum(axis=0), self.runs
        alone = comb(theirs, total) / comb(ours + theirs, total) * (2 * total > theirs) * (ours > 0)
        family = tally.family[self.cases]
        chances = np.minimum(np.bincount(family, alone), np.where(np.bincount(family, ours != theirs), 1, 0.5))
        # A pending wording of the challenger's may yet prove to be the defect that seems lost.
        unsure = tally.by_case(concerns.case, concerns.published[self.arm] * (concerns.verdict == AWAITING)) > 0
        net = np.bincount(family, (self.lost & ~unsure[self.cases]) * 1 - self.gained)
        distribution = np.ones(1)
        for chance in chances[chances > 0]:
            distribution = np.convolve(distribution, (1 - chance, chance))
        return float(distribution[np.count_nonzero(net > 0) :].sum())

    def _name_losses(self) -> str:
        snapshot, places = self.tally.snapshot, np.flatnonzero(self.lost)
        defects: list[ReferenceFacts | ConcernFacts] = [snapshot.references[at] for at in self._references]
        defects += [snapshot.concerns[at] for at in self._concerns]

        def describe(at: int) -> str:
            defect = defects[at]
            name = named("reference" if isinstance(defect, ReferenceFacts) else "concern", defect.name)
            claim = f", “{excerpt(defect.text, _CLAIM_CHARACTERS)}”" if defect.text and len(places) == 1 else ""
            return (
                f"{name} on {named('case', snapshot.cases[defect.case].name)}{claim} (the baseline caught it in "
                f"{self.caught[1, at]} of {counted(int(self.runs[1, at]), 'run')}, this arm in 0 of {self.runs[0, at]})"
            )

        return "; ".join(map(describe, places[:_NAMED])) + f"; and {len(places) - _NAMED} more" * (len(places) > _NAMED)


def _lost(caught: Array, runs: Array) -> Array:
    """Both tables have the challenger's row, then the baseline's."""
    return np.asarray((runs[0] > 0) & (caught[0] == 0) & (2 * caught[1] > runs[1]))
