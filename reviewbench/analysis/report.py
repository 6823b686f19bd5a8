"""The one report that the terminal, the JSON, the HTML file and the app all show."""

import numpy as np

from reviewbench.analysis import quality, ratios, resources
from reviewbench.analysis.agreement import Agreement, agreement
from reviewbench.analysis.coverage import Coverage, Overlap, concern_overlap, coverage, reference_overlap
from reviewbench.analysis.decision import fragility
from reviewbench.analysis.decision.deciding import Decision, Rank, Trial, deciding_cases
from reviewbench.analysis.intervals import Difference, Estimate, Figures
from reviewbench.analysis.quality import Differences, Group, Quality, Repetition, VerdictCounts
from reviewbench.analysis.reading import read_snapshot
from reviewbench.analysis.resources import Blend, Cost, Pair, PairedChange, Spread
from reviewbench.analysis.snapshot import Snapshot
from reviewbench.analysis.tally import SUPPORTED, Tally, count
from reviewbench.analysis.units import listed
from reviewbench.analysis.validity import Caveat, rule_changed_after_reveal, validity
from reviewbench.domain.adoption import AdoptionRule
from reviewbench.domain.errors import UserError, suggest
from reviewbench.domain.vocabulary import PENDING
from reviewbench.intake.loading.collector import collector_paused
from reviewbench.store.study import Study

MONTHLY_REVIEWS = 1000


class Size(Figures):
    cases: int
    families: int
    references: int
    concerns: int
    ratings: int
    simulated_ratings: int


class RunCounts(Figures):
    completed: int
    failed: int
    """With timeouts and incomplete runs."""
    excluded: int
    missing: int
    """Cases with no counted run."""


class ArmFigures(Quality):
    runs: RunCounts
    published: VerdictCounts
    withheld: VerdictCounts
    """Candidates that the arm's own verifier held back, and that the run did not publish in other words."""
    distinct_supported: int
    minor_supported: int
    """The part of `published.supported` that is cosmetic or pre-existing."""
    supported_by_class: dict[str, int]
    recall_by_class: dict[str, Estimate]
    rater_seconds_per_case: Estimate
    """On unsupported concerns."""
    failure_rate: Estimate
    repetitions: list[Repetition]
    median_seconds: float | None
    seconds: Spread | None
    metrics: dict[str, Spread]
    cost_usd: float | None
    cost: Cost


class Comparison(Overlap, Differences):
    cases: int
    """Those that both arms ran."""
    by_class: dict[str, Overlap]
    references: Overlap
    failure_rate: Estimate
    seconds: PairedChange
    cost: PairedChange
    metrics: dict[str, PairedChange]
    reversals: dict[str, list[str]]
    """For each figure, the case families without which it would favour the other arm."""
    timed_pairs: list[Pair]
    blends: list[Blend]


class AppliedRule(Figures):
    settings: AdoptionRule
    after_reveal: bool
    """It or its baseline was written or changed after a reveal."""
    cases: str
    """Those that it was applied to: all, holdout or tuning."""
    ranking: list[Rank]


class Report(Figures):
    next_step: str | None
    """What the study still lacks, if its figures are not final."""
    baseline: str | None
    intended_difference: str
    protocol_hash: str
    size: Size
    rule: AppliedRule | None
    decision: dict[str, Decision]
    arms: dict[str, ArmFigures]
    comparisons: dict[str, Comparison]
    groups: list[Group]
    monthly_reviews: int
    frontier: list[str]
    """The arms that give the most for their cost, cheapest first."""
    agreement: Agreement
    validity: list[Caveat]
    coverage: Coverage


@collector_paused()
def build_report(study: Study, baseline: str | None = None, monthly_reviews: int = MONTHLY_REVIEWS) -> Report:
    """Showing the result is a reveal, which the caller logs."""
    return report_of(count(read_snapshot(study)), baseline, monthly_reviews)


def choose_baseline(snapshot: Snapshot, asked: str | None) -> str | None:
    """The arm asked for, or else the protocol's if it has run."""
    arms = snapshot.arms
    if asked is None or not arms:
        return snapshot.plan.baseline if snapshot.plan.baseline in arms else None
    if asked not in arms:
        raise UserError(f"No arm '{asked}' has a run.{suggest(asked, arms) or f' The arms are: {listed(arms)}.'}")
    return asked


def report_of(tally: Tally, baseline: str | None = None, monthly_reviews: int = MONTHLY_REVIEWS) -> Report:
    snapshot = tally.snapshot
    baseline = choose_baseline(snapshot, baseline)
    baseline_at = None if baseline is None else tally.arms.index(baseline)
    builder = _Builder(tally, monthly_reviews)
    arms = {name: builder.arm(arm) for arm, name in enumerate(tally.arms)}
    ratings = snapshot.judgments
    rule, decisions = _apply_rule(tally, baseline)
    agreed = agreement(tally)
    return Report(
        next_step=_next_step(tally),
        rule=rule,
        decision=decisions,
        validity=validity(tally, baseline, agreed),
        baseline=baseline,
        intended_difference=snapshot.plan.intended_difference,
        protocol_hash=snapshot.plan.hash,
        size=Size(
            cases=len(snapshot.cases),
            families=tally.count_families(tally.chosen),
            references=len(snapshot.references),
            concerns=len(snapshot.concerns),
            ratings=len(ratings),
            simulated_ratings=sum(rating.simulated for rating in ratings),
        ),
        arms=arms,
        comparisons={
            name: builder.comparison(arm, baseline_at)
            for arm, name in enumerate(tally.arms)
            if baseline_at is not None and arm != baseline_at
        },
        groups=quality.groups(tally, baseline_at),
        monthly_reviews=monthly_reviews,
        frontier=resources.frontier(cost_and_yield(arms)),
        agreement=agreed,
        coverage=coverage(tally),
    )


def _next_step(tally: Tally) -> str | None:
    snapshot = tally.snapshot
    pending = sum(concern.verdict == PENDING for concern in snapshot.concerns)
    if not snapshot.cases:
        return (
            "The study is empty. Freeze a change with `reviewbench case`, or bring findings with `reviewbench import`."
        )
    if not snapshot.runs:
        return "No arm has run yet. Use `reviewbench run`, or bring findings with `reviewbench import`."
    if not all(concern.grouped for concern in snapshot.concerns):
        return "Some findings are not ready to rate. Use `reviewbench dedup`, then `invite` raters and `serve` the app."
    if pending and not snapshot.ratings:
        return "Nothing is rated yet. Use `reviewbench invite` for each rater, then `reviewbench serve`."
    if pending or not tally.checked.all():
        return "Rating or matching is not finished, so these figures will move. `reviewbench status` says what is left."
    return None


def _apply_rule(tally: Tally, baseline: str | None) -> tuple[AppliedRule | None, dict[str, Decision]]:
    rule = tally.snapshot.plan.rule
    if rule is None:
        return None, {arm: Decision(outcome=None) for arm in tally.arms if arm != baseline}
    deciding, cases = deciding_cases(tally, rule)
    trial, decisions = Trial(rule, deciding, baseline), {}
    for arm in trial.challengers:
        decision = trial.decision(deciding, arm)
        hinges = fragility.hinges(trial, deciding, arm, decision.outcome)
        decisions[tally.arms[arm]] = decision.model_copy(update={"hinges_on": hinges})
    changed = rule_changed_after_reveal(tally.snapshot)
    return AppliedRule(settings=rule, after_reveal=changed, cases=cases, ranking=trial.ranking(deciding)), decisions


def has_recall(arms: dict[str, ArmFigures]) -> bool:
    return any(figures.recall.value is not None for figures in arms.values())


def cost_and_yield(arms: dict[str, ArmFigures]) -> dict[str, tuple[float, float]]:
    """Each arm's cost per case and its recall, or its supported concerns per case where no arm has a recall."""
    by_recall = has_recall(arms)
    points = {
        name: (figures.cost.per_case.value, (figures.recall if by_recall else figures.supported_per_case).value)
        for name, figures in arms.items()
    }
    return {name: (cost, found) for name, (cost, found) in points.items() if cost is not None and found is not None}


class _Builder:
    """Holds what every arm's figures share."""

    def __init__(self, tally: Tally, monthly_reviews: int) -> None:
        self.tally = tally
        self.monthly_reviews = monthly_reviews
        self.concern_classes = quality.concern_classes(tally)
        self.reference_classes = {name: of for name, of in quality.reference_classes(tally).items() if of.any()}
        self.repetitions = quality.repetitions(tally)
        self.metrics = resources.metric_values(tally)
        self.costs = tally.slots.place(run.cost_usd for run in tally.snapshot.runs)
        self.cost_bases = resources.cost_bases(tally)

    def arm(self, arm: int) -> ArmFigures:
        tally, concerns = self.tally, self.tally.concerns
        totals = {name: column[arm] for name, column in tally.arm_totals.items()}
        published = concerns.published[arm]
        seconds = resources.spread(tally.slots.seconds[arm])
        cost = resources.cost(tally, arm, self.monthly_reviews, self.cost_bases[tally.arms[arm]])
        return ArmFigures(
            **vars(quality.quality(tally, arm)),
            runs=RunCounts.model_validate(totals | {"missing": np.count_nonzero(~tally.ran(arm))}),
            published=quality.verdict_counts(tally, published, int(totals["published_findings"])),
            withheld=quality.verdict_counts(tally, concerns.withheld[arm], int(totals["withheld_findings"])),
            distinct_supported=np.count_nonzero(published[concerns.verdict == SUPPORTED]),
            minor_supported=published @ concerns.minor,
            supported_by_class={name: published @ mask for name, mask in self.concern_classes.items()},
            recall_by_class={
                name: ratios.recall(tally, arm, of).estimate() for name, of in self.reference_classes.items()
            },
            rater_seconds_per_case=ratios.rater_seconds_per_case(tally, arm).estimate(),
            failure_rate=ratios.failure_rate(tally, arm).estimate(),
            repetitions=self.repetitions[arm],
            median_seconds=seconds.median if seconds else None,
            seconds=seconds,
            metrics={name: found for name, table in self.metrics.items() if (found := resources.spread(table[arm]))},
            cost_usd=None if cost.unpriced_runs else cost.known_usd,
            cost=cost,
        )

    def comparison(self, arm: int, baseline: int) -> Comparison:
        tally, seconds = self.tally, self.tally.slots.seconds
        both = tally.only(tally.ran(arm, baseline))
        return Comparison(
            **vars(concern_overlap(tally, arm, baseline)),
            **vars(quality.differences(tally, arm, baseline)),
            cases=np.count_nonzero(both.chosen),
            by_class={name: concern_overlap(tally, arm, baseline, of) for name, of in self.concern_classes.items()},
            references=reference_overlap(tally, arm, baseline),
            failure_rate=Difference(ratios.failure_rate(both, arm), ratios.failure_rate(both, baseline)).estimate(),
            seconds=resources.paired_change(tally, seconds[arm], seconds[baseline]),
            cost=resources.paired_change(tally, self.costs[arm], self.costs[baseline]),
            metrics={name: resources.paired_change(tally, of[arm], of[baseline]) for name, of in self.metrics.items()},
            reversals=fragility.reversals(tally, arm, baseline),
            timed_pairs=resources.timed_pairs(tally, arm, baseline),
            blends=resources.blends(tally, arm, baseline, self.monthly_reviews),
        )
