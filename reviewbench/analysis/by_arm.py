"""Gathers each arm's figures, and each challenger's against the baseline."""

from collections import Counter

import numpy as np
from pydantic import ConfigDict, Field

from reviewbench.analysis.decision import fragility
from reviewbench.analysis.figures import quality, ratios, time_and_cost
from reviewbench.analysis.figures.coverage import Overlap, concern_overlap, reference_overlap
from reviewbench.analysis.figures.estimates import Estimate, Figures
from reviewbench.analysis.figures.paired_intervals import Difference
from reviewbench.analysis.figures.quality import Differences, Quality, Repetition, VerdictCounts
from reviewbench.analysis.figures.tally import SUPPORTED, Tally
from reviewbench.analysis.figures.time_and_cost import Blend, CostFigures, Pair, PairedChange, Spread


class RunCounts(Figures):
    completed: int
    failed: int
    """With timeouts and incomplete runs."""
    excluded: int
    missing: int
    """Cases with no counted run."""


class ArmFigures(Quality):
    model_config = ConfigDict(serialize_by_alias=True)

    runs: RunCounts
    published: VerdictCounts
    withheld: VerdictCounts
    """Candidates that the arm's own verifier held back, and that the run did not publish in other words."""
    not_a_claim: int
    """Published texts that raters found to be no claim, once in each run."""
    distinct_supported: int
    minor_supported: int
    """The part of `published.supported` that is minor."""
    yield_: Estimate = Field(serialization_alias="yield")
    """Worthwhile concerns in a review."""
    minor_per_case: Estimate
    pooled_recall: Estimate
    matched_share: Estimate
    """Published concerns that match a reference."""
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
    cost: CostFigures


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


class FigureBuilder:
    """Holds what every arm's figures share."""

    def __init__(self, tally: Tally, monthly_reviews: int) -> None:
        self.tally = tally
        self.monthly_reviews = monthly_reviews
        self.concern_classes = quality.concern_classes(tally)
        self.repetitions = quality.repetitions(tally)
        self.metrics = time_and_cost.metric_values(tally)
        self.non_claims = Counter(tally.snapshot.runs[run].arm for run in tally.snapshot.non_claims)
        self.cost_bases = time_and_cost.cost_bases(tally)

    def arm(self, arm: int) -> ArmFigures:
        tally, concerns = self.tally, self.tally.concerns
        totals = {name: column[arm] for name, column in tally.arm_totals.items()}
        published = concerns.published[arm]
        seconds = time_and_cost.spread(tally.slots.seconds[arm])
        cost = time_and_cost.cost(tally, arm, self.monthly_reviews, self.cost_bases[tally.arms[arm]])
        return ArmFigures(
            **vars(quality.quality(tally, arm)),
            runs=RunCounts.model_validate(totals | {"missing": np.count_nonzero(~tally.ran(arm))}),
            published=quality.verdict_counts(tally, published, int(totals["published_findings"])),
            withheld=quality.verdict_counts(tally, concerns.withheld[arm], int(totals["withheld_findings"])),
            not_a_claim=self.non_claims[tally.arms[arm]],
            distinct_supported=np.count_nonzero(published[concerns.verdict == SUPPORTED]),
            minor_supported=published @ concerns.minor,
            yield_=ratios.worthwhile_per_case(tally, arm).estimate(),
            minor_per_case=ratios.minor_per_case(tally, arm).estimate(),
            pooled_recall=ratios.pooled_recall(tally, arm).estimate(),
            matched_share=quality.matched_share(tally, arm),
            supported_by_class={name: published @ mask for name, mask in self.concern_classes.items()},
            recall_by_class=quality.recall_by_class(tally, arm),
            rater_seconds_per_case=ratios.rater_seconds_per_case(tally, arm).estimate(),
            failure_rate=ratios.failure_rate(tally, arm).estimate(),
            repetitions=self.repetitions[arm],
            median_seconds=seconds.median if seconds else None,
            seconds=seconds,
            metrics={
                name: found for name, table in self.metrics.items() if (found := time_and_cost.spread(table[arm]))
            },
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
            seconds=time_and_cost.paired_change(tally, seconds[arm], seconds[baseline]),
            cost=time_and_cost.paired_change(tally, tally.slots.cost[arm], tally.slots.cost[baseline]),
            metrics={
                name: time_and_cost.paired_change(tally, of[arm], of[baseline]) for name, of in self.metrics.items()
            },
            reversals=fragility.reversals(tally, arm, baseline),
            timed_pairs=time_and_cost.timed_pairs(tally, arm, baseline),
            blends=time_and_cost.blends(tally, arm, baseline, self.monthly_reviews),
        )
