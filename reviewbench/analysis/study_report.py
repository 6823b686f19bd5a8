"""The one report that the terminal, the JSON, the HTML file and the app all show."""

from pydantic import Field

from reviewbench.analysis.by_arm import ArmFigures, Comparison, FigureBuilder, cost_and_yield
from reviewbench.analysis.decision import fragility
from reviewbench.analysis.decision.deciding import Decision, Outcome
from reviewbench.analysis.decision.ranking import Rank, ranking
from reviewbench.analysis.figures import quality, time_and_cost
from reviewbench.analysis.figures.counting import count
from reviewbench.analysis.figures.coverage import Coverage, coverage
from reviewbench.analysis.figures.estimates import Figures
from reviewbench.analysis.figures.judging.agreement import Agreement, agreement
from reviewbench.analysis.figures.judging.judge_audit import Judge, judge_audits
from reviewbench.analysis.figures.judging.rubric_figures import RubricFigures, rubric_figures, unscored_reviews
from reviewbench.analysis.figures.quality import CaseGroup
from reviewbench.analysis.figures.tally import Tally
from reviewbench.analysis.leaderboard import Entry, RankedBy, leaderboard, ranked_by
from reviewbench.analysis.ledger.decision_basis import decision_basis
from reviewbench.analysis.snapshot.snapshot_reading import read_snapshot
from reviewbench.analysis.snapshot.study_facts import Snapshot
from reviewbench.analysis.validity import Caveat, rule_changed_after_reveal, validity
from reviewbench.domain.protocol.adoption_rule import AdoptionRule
from reviewbench.domain.protocol.look_settings import Analysis, TakenLook
from reviewbench.domain.vocabulary import PENDING
from reviewbench.store.study_store import Store
from reviewbench.support.errors import UserError, suggest
from reviewbench.support.garbage_collector import collector_paused
from reviewbench.support.writing.units import listed

MONTHLY_REVIEWS = 1000


class Size(Figures):
    cases: int
    families: int
    references: int
    concerns: int
    ratings: int
    simulated_ratings: int
    reused_concerns: int
    """Those with ratings from an earlier study."""


class AppliedRule(Figures):
    settings: AdoptionRule
    after_reveal: bool
    """It or its baseline was written or changed after a reveal."""
    cases: str
    """Those that it was applied to: all, holdout or tuning."""
    error_rate: float
    """This analysis's part of the rule's, two-sided."""
    looks: str | None
    """What interim looks and earlier reports did to the deciding cases and the error rate."""
    settled_early: bool
    ranking: list[Rank]
    spends: Analysis | None = Field(exclude=True, repr=False)
    """What showing this report adds to the ledger."""


class Report(Figures):
    next_step: str | None
    """What the study still lacks, if its figures are not final."""
    baseline: str | None
    intended_difference: str
    protocol_hash: str
    size: Size
    rule: AppliedRule | None
    decision: dict[str, Decision]
    ranked_by: RankedBy
    leaderboard: list[Entry]
    arms: dict[str, ArmFigures]
    comparisons: dict[str, Comparison]
    groups: list[CaseGroup]
    monthly_reviews: int
    frontier: list[str]
    """The arms that give the most for their cost, cheapest first."""
    agreement: Agreement
    validity: list[Caveat]
    coverage: Coverage
    claims_are_rated: bool
    """False where raters only score whole reviews."""
    rubric: RubricFigures | None
    judges: list[Judge]


@collector_paused()
def build_report(store: Store, baseline: str | None = None, monthly_reviews: int = MONTHLY_REVIEWS) -> Report:
    """Showing the result is a reveal, which the caller logs."""
    return report_of(count(read_snapshot(store)), baseline, monthly_reviews)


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
    builder = FigureBuilder(tally, monthly_reviews)
    arms = {name: builder.arm(arm) for arm, name in enumerate(tally.arms)}
    ratings = snapshot.judgments
    rule, decisions = _apply_rule(tally, baseline)
    agreed = agreement(tally)
    return Report(
        next_step=_next_step(tally, settled=rule is not None and rule.settled_early),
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
            concerns=snapshot.cards,
            ratings=len(ratings),
            simulated_ratings=sum(rating.simulated for rating in ratings),
            reused_concerns=snapshot.reused_concerns,
        ),
        ranked_by=ranked_by(tally),
        leaderboard=leaderboard(tally, arms),
        arms=arms,
        comparisons={
            name: builder.comparison(arm, baseline_at)
            for arm, name in enumerate(tally.arms)
            if baseline_at is not None and arm != baseline_at
        },
        groups=quality.groups(tally, baseline_at),
        monthly_reviews=monthly_reviews,
        frontier=time_and_cost.frontier(cost_and_yield(arms)),
        agreement=agreed,
        coverage=coverage(tally),
        claims_are_rated=snapshot.plan.claims_are_rated,
        rubric=rubric_figures(tally),
        judges=judge_audits(tally),
    )


def _next_step(tally: Tally, settled: bool) -> str | None:
    snapshot = tally.snapshot
    pending = sum(concern.verdict == PENDING for concern in snapshot.concerns)
    if not snapshot.cases:
        return (
            "The study is empty. Freeze a change with `reviewbench case`, or bring findings with `reviewbench import`."
        )
    if not snapshot.runs:
        return "No arm has run yet. Use `reviewbench run`, or bring findings with `reviewbench import`."
    unscored = "Some reviews are not scored yet, so these figures will move." if unscored_reviews(snapshot) else None
    if not snapshot.plan.claims_are_rated:
        return unscored
    if settled:
        return None
    if not all(concern.grouped for concern in snapshot.concerns):
        return "Some findings are not ready to rate. Use `reviewbench dedup`, then `invite` raters and `serve` the app."
    if pending and not snapshot.ratings:
        return "Nothing is rated yet. Use `reviewbench invite` for each rater, then `reviewbench serve`."
    if pending or not tally.checked.all():
        return "Rating or matching is not finished, so these figures will move. `reviewbench status` says what is left."
    return unscored


def _apply_rule(tally: Tally, baseline: str | None) -> tuple[AppliedRule | None, dict[str, Decision]]:
    rule = tally.snapshot.plan.rule
    if rule is None:
        return None, {arm: Decision(outcome=None) for arm in tally.arms if arm != baseline}
    basis = decision_basis(tally, rule, baseline)
    trial, cases, rate, could_adopt = basis.deciding.trial, basis.cases, basis.error_rate, basis.could_adopt()
    decisions = {}
    for arm in trial.challengers:
        decision = trial.decision(arm, cases, rate, basis.extended_error_rate(is_spent=could_adopt))
        hinges = fragility.hinges(trial, arm, cases, rate, decision.outcome)
        decisions[tally.arms[arm]] = decision.model_copy(update={"hinges_on": hinges})
    spends = could_adopt or any(decision.outcome == Outcome.ADOPT for decision in decisions.values())
    applied = AppliedRule(
        settings=rule,
        after_reveal=rule_changed_after_reveal(tally.snapshot),
        cases=basis.deciding.split,
        error_rate=rate,
        looks=basis.sentence(),
        settled_early=isinstance(basis.analysis, TakenLook),
        ranking=ranking(trial, cases, rate),
        spends=basis.analysis if basis.is_new and spends else None,
    )
    return applied, decisions
