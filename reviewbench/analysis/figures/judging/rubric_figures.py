"""Scores of whole reviews, by arm and kind of case. They are apart from precision, and never enter the decision."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from reviewbench.analysis.figures.estimates import Estimate, Figures
from reviewbench.analysis.figures.intervals import Ratio, Scale
from reviewbench.analysis.figures.judging.label_agreement import count_one_question
from reviewbench.analysis.figures.tally import Array, Tally
from reviewbench.analysis.snapshot.study_facts import ScoreFacts, Snapshot
from reviewbench.domain.vocabulary import RunStatus


class Scored(Figures):
    reviews: int
    mean: Estimate
    """Each review's scores are averaged, then each case's reviews, so that every case weighs the same."""
    spread: float | None
    """The standard deviation between reviews."""


class ArmScores(Figures):
    criteria: dict[str, Scored]
    by_kind: dict[str, dict[str, Scored]]
    failed_runs: int
    """They have no review to score, and are not in the means."""


class JudgeScores(Figures):
    """One model on one criterion, over the reviews that people scored too."""

    alpha: Estimate
    bias: dict[str, Estimate]
    """By arm, the model's score less the people's."""
    confusion: list[list[int]]
    """A row for each score that a person gave, and a column for each that the model gave."""


class RubricFigures(Figures):
    scale: int
    arms: dict[str, ArmScores]
    alpha: dict[str, Estimate]
    """Ordinal, between people, by criterion."""
    judges: dict[str, dict[str, JudgeScores]]
    machine_scores: dict[str, dict[str, dict[str, Scored]]]
    """Unadjudicated, by model, arm and criterion."""


ByRun = dict[int, list[int]]


def rubric_figures(tally: Tally) -> RubricFigures | None:
    snapshot = tally.snapshot
    if not snapshot.plan.criteria:
        return None
    scores = _Scores(tally)
    criteria, models = snapshot.plan.criteria, sorted({each.rater for each in snapshot.scores if each.by_model})
    people = {name: scores.given(name) for name in criteria}
    machines = {model: {name: scores.given(name, model) for name in criteria} for model in models}
    kinds = sorted({case.kind for case in snapshot.cases if case.kind})

    def summarise(given: dict[str, ByRun], arm: str, kind: str | None = None) -> dict[str, Scored]:
        return {name: scores.summary(given[name], arm, kind) for name in criteria}

    unscorable = [run.arm for run in snapshot.runs if run.status not in (RunStatus.COMPLETED, RunStatus.EXCLUDED)]
    return RubricFigures(
        scale=snapshot.plan.scale,
        arms={
            arm: ArmScores(
                criteria=summarise(people, arm),
                by_kind={kind: summarise(people, arm, kind) for kind in kinds},
                failed_runs=unscorable.count(arm),
            )
            for arm in tally.arms
        },
        alpha={name: scores.alpha(list(people[name].items())) for name in criteria},
        judges={
            model: {name: scores.audit(people[name], given[name]) for name in criteria}
            for model, given in machines.items()
        },
        machine_scores={model: {arm: summarise(given, arm) for arm in tally.arms} for model, given in machines.items()},
    )


def unscored_reviews(snapshot: Snapshot) -> int:
    """Those that fewer people have scored than the protocol asks."""
    if not snapshot.plan.criteria:
        return 0
    scorers = Counter(run for run, _ in {(each.run, each.rater) for each in snapshot.scores if not each.by_model})
    return sum(
        run.status == RunStatus.COMPLETED and scorers[at] < snapshot.plan.raters for at, run in enumerate(snapshot.runs)
    )


class _Scores:
    def __init__(self, tally: Tally) -> None:
        self.snapshot, self.arms, self.family = tally.snapshot, tally.arms, tally.family
        self.scale = tally.snapshot.plan.scale

    def given(self, criterion: str, model: str | None = None) -> ByRun:
        """By people, or by one model."""

        def wanted(each: ScoreFacts) -> bool:
            return each.criterion == criterion and (each.rater if each.by_model else None) == model

        by_run: ByRun = defaultdict(list)
        for each in sorted(filter(wanted, self.snapshot.scores)):
            by_run[each.run].append(each.score)
        return dict(by_run)

    def summary(self, given: ByRun, arm: str, kind: str | None) -> Scored:
        runs, cases = self.snapshot.runs, self.snapshot.cases
        means = {
            at: float(np.mean(values))
            for at, values in given.items()
            if runs[at].arm == arm and kind in (None, cases[runs[at].case].kind)
        }
        spread = float(np.std(list(means.values()), ddof=1)) if len(means) > 1 else None
        return Scored(reviews=len(means), mean=self._mean(means, 1, self.scale), spread=spread)

    def alpha(self, units: Sequence[tuple[int, Sequence[int]]]) -> Estimate:
        places = [place for place, (_, scores) in enumerate(units) for _ in scores]
        counted = count_one_question(places, [score - 1 for _, scores in units for score in scores], self.scale)
        if counted is None:
            return Estimate(reason="no review has two scores")
        return counted.alpha_with_interval(self._families([run for run, _ in units]), ordinal=True)

    def audit(self, people: ByRun, model: ByRun) -> JudgeScores:
        both = [at for at in people if at in model]
        pairs = [(at, (score, model[at][0])) for at in both for score in people[at]]
        confusion = np.zeros((self.scale, self.scale), dtype=int)
        for _, (theirs, its) in pairs:
            confusion[theirs - 1, its - 1] += 1
        gaps = {at: model[at][0] - float(np.mean(people[at])) for at in both}
        by_arm = {arm: {at: gap for at, gap in gaps.items() if self.snapshot.runs[at].arm == arm} for arm in self.arms}
        return JudgeScores(
            alpha=self.alpha(pairs),
            bias={arm: self._mean(own, 1 - self.scale, self.scale - 1) for arm, own in by_arm.items()},
            confusion=confusion.tolist(),
        )

    def _families(self, runs: Sequence[int]) -> Array:
        return np.asarray(self.family[[self.snapshot.runs[at].case for at in runs]], dtype=int)

    def _mean(self, by_run: dict[int, float], least: float, most: float) -> Estimate:
        """As a share of the way along the scale, so that the interval stays on it."""
        runs = sorted(by_run)
        case = np.array([self.snapshot.runs[at].case for at in runs], dtype=int)
        weight, family = 1 / np.bincount(case)[case], self._families(runs)
        share = (np.array([by_run[at] for at in runs]) - least) / (most - least)
        top, bottom = np.bincount(family, weight * share), np.bincount(family, weight)
        # A score on a scale says more than a yes or no, so the variance alone sets the effective size.
        found = Ratio(top, bottom, Scale.SHARE, "no review is scored", np.inf).estimate()
        ends = {name: least + end * (most - least) for name, end in vars(found).items() if isinstance(end, int | float)}
        return Estimate(**ends, reason=found.reason)
