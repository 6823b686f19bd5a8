"""What weakens this study, in one list."""

from collections import Counter
from collections.abc import Iterable, Iterator
from operator import attrgetter

import numpy as np

from reviewbench.analysis.figures.estimates import Figures
from reviewbench.analysis.figures.intervals import MIN_FAMILIES
from reviewbench.analysis.figures.judging.agreement import ENOUGH_TO_JUDGE_A_RATER, Agreement
from reviewbench.analysis.figures.tally import SUPPORTED, Array, Tally
from reviewbench.analysis.snapshot.study_facts import ProtocolFacts, Snapshot
from reviewbench.domain.verdict import GRAVE
from reviewbench.domain.vocabulary import KNOWN_DEFECT, PENDING, Round, RunStatus, Split
from reviewbench.support.writing.phrases import counted, excerpt
from reviewbench.support.writing.units import listed

FEW_FAMILIES = 20
CHANCE_ALPHA = 0.2
LOW_ALPHA = 0.667
LOW_OBSERVED = 0.8
# They describe an arm, or say where its key is kept, and do not change what it does.
_HARMLESS_SETTINGS = {"notes", "known_as", "prices", "api_key_env", "api_key_header", "prompt_file", "treatment"}


class Caveat(Figures):
    code: str
    count: int
    sentence: str


Weakness = tuple[str, int, str]
"""A code, how often it applies, and the sentence to show if it does."""


def validity(tally: Tally, baseline: str | None, agreement: Agreement) -> list[Caveat]:
    snapshot = tally.snapshot
    found = (
        *_ratings(snapshot),
        *_protocol(snapshot, baseline),
        *_cases(tally),
        *_runs(tally),
        *_settings(snapshot, baseline),
        *(_concerns(tally) if snapshot.plan.claims_are_rated else ()),
        *_raters(snapshot, agreement),
    )
    return [Caveat(code=code, count=count, sentence=sentence) for code, count, sentence in found if count]


def rule_changed_after_reveal(snapshot: Snapshot) -> bool:
    return any(
        each.after_reveal and {"adoption", "baseline"} & set(each.changed) for each in snapshot.history.amendments
    )


def is_declared(setting: str, plan: ProtocolFacts) -> bool:
    """Whether the protocol lists the setting, or its first word: `prompt` covers `prompt_file`."""
    listed_names = {name.lower() for name in plan.intended_settings}
    return not listed_names.isdisjoint({setting.lower(), setting.lower().partition("_")[0]})


def _by_name(code: str, what: str, names: Iterable[str]) -> Weakness:
    counts = Counter(names)
    return code, counts.total(), f"{what}: {listed([f'{name} ({count:,})' for name, count in sorted(counts.items())])}."


def _ratings(snapshot: Snapshot) -> Iterator[Weakness]:
    ratings = snapshot.judgments
    for flag, what in (
        ("simulated", "Simulated ratings, which no person made"),
        ("after_reveal", "Ratings made after the rater had seen results by arm"),
        ("not_blind", "Ratings of cards that plainly came from an arm added late"),
        ("after_matching", "Ratings made after the rater had seen the case's references and group sizes"),
    ):
        count = sum(map(attrgetter(flag), ratings))
        yield f"ratings_{flag}", count, f"{what}: {count:,} of {len(ratings):,}."
    count = snapshot.history.ratings_set_aside
    yield (
        "ratings_set_aside",
        count,
        f"Ratings that no longer count, because their card was split or reworded: {count:,}.",
    )
    count = snapshot.reused_concerns
    yield (
        "reused",
        count,
        f"Concerns whose ratings were reused from an earlier study: {count:,} of {snapshot.cards:,}.",
    )
    count = len({(each.run, each.rater) for each in snapshot.scores if each.after_reveal})
    yield "scores_after_reveal", count, f"Reviews scored after the rater had seen results by arm: {count:,}."
    count = snapshot.history.matchings_after_reveal
    yield "matching_after_reveal", count, f"Matching was saved or undone {counted(count, 'time')} after a reveal."
    count = len({rating.concern for rating in snapshot.ratings if rating.round == Round.CLOSED})
    yield "closed", count, f"A lead closed {counted(count, 'concern')} that nobody was left to rate."


def _protocol(snapshot: Snapshot, baseline: str | None) -> Iterator[Weakness]:
    plan, history = snapshot.plan, snapshot.history
    yield (
        "rule_after_reveal",
        plan.rule is not None and rule_changed_after_reveal(snapshot),
        "The adoption rule or its baseline was written or changed after a reveal, so it may be fitted to the results.",
    )
    for amendment in history.amendments:
        when = "after a reveal" if amendment.after_reveal else "after the first run"
        reason = (
            "No reason was given."
            if amendment.reason is None
            else f"Reason: {excerpt(amendment.reason or 'withheld', 300)}"
        )
        yield "amendment", 1, f"The protocol was amended {when} ({listed(amendment.changed)}). {reason}"
    if plan.baseline and plan.baseline not in snapshot.arms and snapshot.runs:
        yield "baseline_not_run", 1, f"The protocol's baseline, {plan.baseline}, has no run."
    if baseline and baseline != plan.baseline:
        yield (
            "baseline_not_in_protocol",
            1,
            f"The baseline, {baseline}, was chosen for this report. The protocol names {plan.baseline or 'none'}.",
        )
    for code, number, when in (
        ("references_after_reveal", history.references_after_reveal, "a reveal"),
        ("late_references", history.late_references - history.references_after_reveal, "their cases were run"),
    ):
        yield code, number, f"References that were added after {when}, and may echo an arm's findings: {number:,}."
    if history.holdout_used:
        yield "holdout_used", 1, "The holdout is used: it was revealed, and the study was changed afterwards."
    elif any(snapshot.cases[run.case].split == Split.HOLDOUT for run in snapshot.runs):
        yield "holdout_revealed", 1, "The holdout is now revealed. An arm that is changed from here on needs a new one."


def _cases(tally: Tally) -> Iterator[Weakness]:
    families = tally.count_families(tally.sums.runs.sum(axis=0) > 0)
    picked = sum(case.kind == KNOWN_DEFECT for case in tally.snapshot.cases)
    yield (
        "known_defect_cases",
        picked,
        f"Cases that were picked for having a defect: {picked:,} of {len(tally.chosen):,}. Figures per case overstate "
        "what everyday changes hold. The breakdown by kind has the others apart.",
    )
    amount = counted(families, "case family", "case families")
    if families < MIN_FAMILIES:
        yield (
            "too_few_cases",
            families,
            f"With {amount} there are no intervals and no decision. It takes {MIN_FAMILIES}.",
        )
    elif families < FEW_FAMILIES:
        yield "few_cases", families, f"With {amount}, only large differences can be told from chance."


def _runs(tally: Tally) -> Iterator[Weakness]:
    snapshot, counts = tally.snapshot, tally.sums.runs
    runs = [run for run in snapshot.runs if run.status != RunStatus.EXCLUDED]
    excluded = [run for run in snapshot.runs if run.status == RunStatus.EXCLUDED]

    def per_arm(table: Array) -> list[str]:
        return [tally.arms[arm] for arm in np.nonzero(table)[0]]

    idle = [arm for arm in sorted(snapshot.plan.runs_wanted) if arm not in tally.arms and tally.arms]
    yield "arms_not_run", len(idle), f"Arms in the protocol that have no run: {listed(idle)}."
    yield _by_name("missing_runs", "Cases with no counted run", per_arm(counts == 0))
    wanted = np.array([snapshot.plan.runs_wanted.get(arm, 1) for arm in tally.arms])[:, None]
    fewer = (counts > 0) & (counts < np.maximum(counts.max(axis=0, initial=0), wanted))
    yield _by_name(
        "uneven_repetitions", "Cases with fewer repetitions than planned, or than another arm has", per_arm(fewer)
    )
    failed = (run.arm for run in runs if run.status != RunStatus.COMPLETED)
    yield _by_name("incomplete_runs", "Runs that failed, timed out or were incomplete, and still count", failed)
    reasons = (f"{run.arm} for “{excerpt(run.exclusion_reason or 'no stated reason')}”" for run in excluded)
    yield _by_name("excluded_runs", "Excluded runs, which count toward cost alone", reasons)
    undelivered = (run.arm for run in runs if False in (run.treatment_delivered, run.mandatory_pages_complete))
    yield _by_name("treatment_not_delivered", "Runs that lacked their treatment or some of the change", undelivered)
    gaps = (run.arm for run in runs if run.checkout_gaps and run.status == RunStatus.COMPLETED)
    yield _by_name("checkout_gaps", "Runs in a checkout that lacked files, submodules or LFS content", gaps)
    for code, what, field in (
        ("untimed_runs", "Runs with no time", "seconds"),
        ("unpriced_runs", "Runs with no cost", "cost_usd"),
    ):
        if any(getattr(run, field) is not None for run in runs):
            yield _by_name(code, what, (run.arm for run in runs if getattr(run, field) is None))


def _settings(snapshot: Snapshot, baseline: str | None) -> Iterator[Weakness]:
    theirs = snapshot.settings.get(baseline or "", {})
    for arm, settings in sorted(snapshot.settings.items()):
        names = sorted((settings.keys() | theirs.keys()) - _HARMLESS_SETTINGS)
        drifted = [name for name in names if len(settings.get(name, ())) > 1]
        yield "changed_settings", len(drifted), f"The runs of {arm} differ among themselves in: {listed(drifted)}."
        differing = [name for name in names if theirs and settings.get(name) != theirs.get(name)]
        undeclared = [name for name in differing if not is_declared(name, snapshot.plan)]
        sentence = (
            f"{arm} differs from the baseline in ways that intended_difference does not list: {listed(undeclared)}."
        )
        yield "undeclared_differences", len(undeclared), sentence


def _concerns(tally: Tally) -> Iterator[Weakness]:
    snapshot = tally.snapshot
    concerns, verdict = snapshot.concerns, tally.concerns.verdict
    count = sum(concern.verdict == PENDING and not concern.proposed for concern in concerns)
    yield "pending", count, f"Concerns that have no verdict yet: {count:,} of {snapshot.cards:,}."
    count = sum(concern.proposed for concern in concerns)
    yield (
        "unconfirmed_merges",
        count,
        f"Wordings whose proposed merge is unconfirmed, and that count as pending: {count:,}.",
    )
    count = sum(not concern.grouped for concern in concerns)
    yield "not_deduplicated", count, f"Findings that are not deduplicated, and count as a concern each: {count:,}."
    count = int(np.count_nonzero(~tally.checked))
    yield "unmatched_cases", count, f"Cases left out of recall until they are matched against references: {count:,}."
    count = sum(concerns[at].severity is None for at in np.flatnonzero(verdict == SUPPORTED))
    count += int(np.count_nonzero((tally.references.severity == "") & ~tally.references.serious))
    yield (
        "no_severity",
        count,
        f"Supported concerns and references with no severity, which never count as serious: {count:,}.",
    )
    yield _disputed_severity(tally)
    count = sum(finding.late for finding in snapshot.findings)
    yield (
        "late_findings",
        count,
        f"Findings of an arm that was added late, after rating had begun on their case: {count:,}.",
    )


def _disputed_severity(tally: Tally) -> Weakness:
    """Nobody breaks a tie on severity, and the graver one stands."""
    snapshot, serious = tally.snapshot, np.flatnonzero(tally.concerns.serious).tolist()
    lead_of_grave = {at: 0 for at in serious if not snapshot.concerns[at].references}
    for rating in snapshot.judgments:
        if rating.concern in lead_of_grave and rating.severity:
            lead_of_grave[rating.concern] += 1 if rating.severity in GRAVE else -1
    count = sum(lead <= 0 for lead in lead_of_grave.values())
    sentence = f"Serious concerns that half or more of their raters graded lower: {count:,} of {len(serious):,}."
    return "disputed_severity", count, sentence


def _raters(snapshot: Snapshot, agreement: Agreement) -> Iterator[Weakness]:
    raters, blinding = agreement.raters, agreement.blinding
    if raters and (len(raters) == 1 or snapshot.plan.raters == 1):
        yield "single_rater", 1, "A verdict here rests on a single rater, so a rater's mistake goes unchecked."
    alpha, observed = agreement.alpha.value, agreement.observed
    if alpha is not None and alpha < CHANCE_ALPHA and agreement.concerns >= ENOUGH_TO_JUDGE_A_RATER:
        sentence = f"Raters agree little or no better than chance would have them (alpha {alpha:.2f})."
        if observed and observed >= LOW_OBSERVED:
            sentence += f" They gave the same verdict {observed:.0%} of the time only because one verdict dominates."
        yield "chance_agreement", 1, sentence
    if alpha is not None and observed is not None and alpha < LOW_ALPHA and observed < LOW_OBSERVED:
        yield "low_agreement", 1, f"Raters often disagree: they gave the same verdict {observed:.0%} of the time."
    for code, what in (
        ("stands_apart", "Raters who stand apart from the rest"),
        ("too_fast", "Raters who rate very fast"),
    ):
        names = [rater.name for rater in raters if getattr(rater, code)]
        yield f"rater_{code}", len(names), f"{what}: {listed(names)}."
    yield "blinding_guessed", blinding.better_than_chance, "Raters could tell the arms apart better than by chance."
    yield (
        "flagged_cards",
        blinding.flagged_cards,
        f"Cards that a rater said give their arm away: {blinding.flagged_cards:,}.",
    )
