"""Scores the runs that a study has."""

from collections import Counter
from dataclasses import dataclass

from reviewbench.domain.protocol.arm_settings import VARIANT_MARK
from reviewbench.domain.protocol.smoke_settings import SmokeSettings
from reviewbench.domain.protocol.study_toml import Protocol
from reviewbench.domain.vocabulary import RunStatus, Split
from reviewbench.smoke.lacking import lacking_runs, plan_for
from reviewbench.smoke.matching.checklist import Checklist
from reviewbench.smoke.matching.phrase_search import Synonyms
from reviewbench.smoke.smoke_figures import CaseRuns, Summary, summarize
from reviewbench.smoke.smoke_scope import PublishedAnswers, Scope, read_answers
from reviewbench.smoke.thresholds import Threshold, check_thresholds
from reviewbench.smoke.variant_effects import WordingEffect, wording_effect
from reviewbench.store.study_folder import PROTOCOL_FILE
from reviewbench.store.study_store import Store
from reviewbench.support.errors import UserError, suggest
from reviewbench.support.garbage_collector import collector_paused
from reviewbench.support.writing.phrases import counted

Results = dict[str, dict[str, CaseRuns]]
"""By arm and case."""


@dataclass
class SmokeScores:
    split: Split
    results: Results
    arms: dict[str, Summary]
    wording: dict[str, WordingEffect]
    thresholds: list[Threshold]
    revealed: dict[str, str | None]
    """The split of each case that has a score."""
    can_run: int
    """How many of the missing runs the runner can make."""
    notes: list[str]

    @property
    def passed(self) -> bool | None:
        return all(threshold.passed for threshold in self.thresholds) if self.thresholds else None


def check_settings(store: Store, scope: Scope, settings: SmokeSettings) -> None:
    """Find a misspelt name or a broken answer key, before anything is run."""
    for section, named, known in (
        ("cases", settings.cases, {case.name for case in scope.every_case}),
        ("kinds", settings.kinds, {case.kind for case in scope.every_case if case.kind}),
    ):
        for name in named:
            if name not in known:
                problem = f"[smoke.{section}] names '{name}', which is not among the study's {section}"
                raise UserError(f"{store.folder / PROTOCOL_FILE}: {problem}.{suggest(name, known)}")
    synonyms = Synonyms({})
    for case in scope.cases:
        if case.answer_key:
            Checklist(case, [], settings, synonyms)


def score(store: Store, scope: Scope, settings: SmokeSettings) -> SmokeScores:
    # What is lacking comes first, so that a run which another process adds meanwhile is never overlooked.
    plan = plan_for(store, scope)
    lacking = lacking_runs(store, scope, plan)
    with collector_paused():
        answers, synonyms = read_answers(store, scope), Synonyms(settings.synonyms)
        checklists = {case.id: Checklist(case, answers.flags[case.id], settings, synonyms) for case in scope.cases}
        results = _results(scope, answers, checklists, lacking)
        arms = {arm: summarize(list(cases.values())) for arm, cases in results.items()}
        wording = _wording(results, store.protocol)
    return SmokeScores(
        split=Split.HOLDOUT if scope.holdout else Split.TUNING,
        results=results,
        arms=arms,
        wording=wording,
        thresholds=check_thresholds(arms, settings.at_least, settings.at_most),
        revealed={c.name: Split.HOLDOUT if scope.holdout else c.split for c in scope.cases if answers.runs[c.id]},
        can_run=len(plan.slots) if plan else 0,
        notes=[
            *_missing_notes(arms),
            *(plan.notes if plan else ()),
            *scope.notes,
            *_advice(scope, synonyms),
        ],
    )


def _results(
    scope: Scope, answers: PublishedAnswers, checklists: dict[int, Checklist], missing: Counter[tuple[str, int]]
) -> Results:
    # A failure breaks the format only where there is one to keep: where the arm's completed runs record it.
    formatted = {
        (run.arm, bool(case.is_plain))
        for case in scope.cases
        for run in answers.runs[case.id]
        if run.format_compliant is not None and (run.status == RunStatus.COMPLETED or not case.is_plain)
    }
    results: Results = {arm: {} for arm in scope.arms}
    for case in scope.cases:
        for arm in scope.arms:
            own = [run for run in answers.runs[case.id] if run.arm == arm]
            has_format = (arm, bool(case.is_plain)) in formatted
            scores = [
                checklists[case.id].score(run, answers.published[run.id], has_format=has_format)
                for run in own
                if run.status != RunStatus.EXCLUDED
            ]
            excluded = [run.cost_usd for run in own if run.status == RunStatus.EXCLUDED]
            results[arm][case.name] = CaseRuns(scores, excluded, missing[arm, case.id])
    return results


def _wording(results: Results, protocol: Protocol) -> dict[str, WordingEffect]:
    families: dict[str, Results] = {}
    for arm, cases in results.items():
        owners = [name for name in protocol.arms if arm.startswith(name + VARIANT_MARK) and arm not in protocol.arms]
        if any(case.runs for case in cases.values()):
            families.setdefault(max(owners, key=len, default=arm), {})[arm] = cases
    return {
        arm: effect for arm, variants in families.items() if len(variants) > 1 and (effect := wording_effect(variants))
    }


def _missing_notes(arms: dict[str, Summary]) -> list[str]:
    return [f"Arm '{arm}' lacks {counted(own.missing, 'run')}." for arm, own in arms.items() if own.missing]


def _advice(scope: Scope, synonyms: Synonyms) -> list[str]:
    if not (synonyms.unused and scope.is_whole):
        return []
    entries = counted(len(synonyms.unused), "entry", "entries")
    return [f"Nothing in these cases uses {entries} of [smoke.synonyms], such as '{min(synonyms.unused.values())}'."]
