"""The allowlist. Each record is built anew from the fields named here, so a field added later stays private."""

import hmac
import re
from collections.abc import Collection, Sequence
from functools import partial
from typing import Any, TypeVar

from reviewbench.analysis.snapshot.recorded_settings import FILE_CONTENTS
from reviewbench.analysis.snapshot.study_facts import (
    RETIRED,
    Amendment,
    AuditHistory,
    CaseFacts,
    ConcernFacts,
    FindingFacts,
    ProtocolFacts,
    RatingFacts,
    ReferenceFacts,
    RunFacts,
    ScoreFacts,
    Snapshot,
)
from reviewbench.analysis.validity import is_declared
from reviewbench.domain.protocol.arm_settings import KINDS
from reviewbench.domain.protocol.study_toml import Protocol
from reviewbench.domain.vocabulary import KNOWN_DEFECT
from reviewbench.export.pseudonyms import Pseudonyms
from reviewbench.export.public_names import public_model, public_provider
from reviewbench.intake.outputs.token_usage import INPUT_TOKENS, OUTPUT_TOKENS
from reviewbench.support.failures import Stop
from reviewbench.support.hashing import digest

METRICS = (
    *("main_pages", "main_candidates", "main_seconds", "main_tool_calls"),
    *("compliance_pages", "compliance_candidates", "compliance_seconds", "compliance_tool_calls"),
    *("model_tool_calls", "model_tool_failures", "model_turns", "controller_source_loads", "findings_outside_scope"),
    *INPUT_TOKENS,
    *OUTPUT_TOKENS,
)
OTHER_REASON = "other"

_RUN_FIELDS = (
    *("repetition", "status", "seconds", "queue_seconds", "cost_usd", "cost_basis", "concurrency"),
    *("mandatory_pages_complete", "treatment_delivered", "format_compliant"),
)
_CONCERN_FIELDS = ("message", "verdict", "category", "severity", "origin", "proposed", "grouped")
_RATING_FIELDS = (
    *("round", "verdict", "category", "severity", "origin", "seconds"),
    *("simulated", "after_reveal", "after_matching", "not_blind", "reused"),
)
_HISTORY_FIELDS = (
    *("matchings_after_reveal", "flagged_cards", "guesses", "holdout_used", "ratings_set_aside"),
    *("late_references", "references_after_reveal"),
)
_SETTINGS = {"provider", "concurrency", "configuration", FILE_CONTENTS}.union(
    *(kind.model_fields for kind in KINDS.values())
)
_CRITERIA = {"accuracy", "actionability", "clarity", "completeness", "conciseness", "correctness", "relevance"}
_EFFORTS = re.compile(r"none|off|on|minimal|low|medium|high|xhigh|max|auto|default|\d{1,7}", re.IGNORECASE)

Record = TypeVar("Record", bound=tuple[Any, ...])


def sanitize(snapshot: Snapshot, secret: str, exclusion_codes: Collection[str], *, hide_arms: bool) -> Snapshot:
    """The same study under pseudonyms, in an order that says nothing of the real names."""
    alias, named = Pseudonyms(secret), snapshot.cases

    def arm(name: str) -> str:
        return alias("arm", name) if hide_arms else name

    def reason(code: str) -> str:
        if code not in exclusion_codes:
            return OTHER_REASON
        # A lead may have named a rule after the arm that needs it.
        return alias("rule", code) if hide_arms and code not in set(Stop) else code

    cases, case_at = _sorted(
        [
            CaseFacts(
                alias("case", case.name),
                case.family and alias("family", case.family),
                case.kind if case.kind in (None, KNOWN_DEFECT) else alias("kind", case.kind),
                case.split,
                case.clean,
                case.needs_matching,
            )
            for case in named
        ]
    )
    references, reference_at = _sorted(
        [
            ReferenceFacts(
                case_at[each.case], alias("reference", named[each.case].name, each.name), each.category, each.severity
            )
            for each in snapshot.references
        ]
    )
    concerns, concern_at = _sorted(
        [
            ConcernFacts(
                case_at[each.case],
                alias("concern", named[each.case].name, each.name, each.grouped and not each.proposed),
                references=each.references and tuple(sorted(reference_at[at] for at in each.references)),
                **_only(each, _CONCERN_FIELDS),
            )
            for each in snapshot.concerns
        ]
    )
    runs, run_at = _sorted(
        [
            RunFacts(
                case_at[run.case],
                arm(run.arm),
                metrics={name: run.metrics[name] for name in METRICS if name in run.metrics},
                exclusion_reason=run.exclusion_reason and reason(run.exclusion_reason),
                checkout_gaps=run.checkout_gaps and "withheld",
                reasoning=run.reasoning if _EFFORTS.fullmatch(run.reasoning or "") else None,
                model=None if hide_arms else public_model(run.model),
                provider=None if hide_arms else public_provider(run.provider),
                **_only(run, _RUN_FIELDS),
            )
            for run in snapshot.runs
        ],
        key_fields=4,
    )
    concern_at[RETIRED] = RETIRED
    ratings = [
        RatingFacts(concern_at[each.concern], alias("rater", each.rater), **_only(each, _RATING_FIELDS))
        for each in snapshot.ratings
    ]
    plan, setting = (
        snapshot.plan,
        {name: _setting(name, secret) for found in snapshot.settings.values() for name in found},
    )
    intended = tuple(sorted(public for name, public in setting.items() if is_declared(name, plan)))
    criterion = {
        name: name.lower() if name.lower() in _CRITERIA else alias("criterion", name) for name in plan.criteria
    }
    return Snapshot(
        plan=ProtocolFacts(
            # With a guessed arm's name, the plain hash could be worked out again and so confirm it.
            hash=hmac.new(secret.encode(), plan.hash.encode(), "sha256").hexdigest() if hide_arms else plan.hash,
            raters=plan.raters,
            baseline=plan.baseline and arm(plan.baseline),
            rule=plan.rule,
            intended_difference=", ".join(intended),
            intended_settings=intended,
            runs_wanted={arm(name): runs for name, runs in plan.runs_wanted.items()},
            claims_are_rated=plan.claims_are_rated,
            criteria=tuple(criterion.values()),
            scale=plan.scale,
        ),
        cases=cases,
        references=references,
        runs=runs,
        concerns=concerns,
        findings=[
            FindingFacts(run_at[each.run], concern_at[each.concern], each.published, each.original, each.late)
            for each in snapshot.findings
        ],
        ratings=_sorted(ratings, key_fields=3)[0],
        settings={
            arm(name): {
                setting[key]: frozenset(digest(secret, value) for value in values) for key, values in found.items()
            }
            for name, found in snapshot.settings.items()
        },
        non_claims=sorted(run_at[run] for run in snapshot.non_claims),
        history=_history(snapshot.history, alias),
        scores=sorted(
            ScoreFacts(
                run_at[each.run],
                alias("rater", each.rater),
                criterion[each.criterion],
                each.score,
                False,
                each.after_reveal,
            )
            for each in snapshot.scores
            if each.criterion in criterion and not each.by_model
        ),
    )


def _only(record: object, fields: Sequence[str]) -> dict[str, Any]:
    return {name: getattr(record, name) for name in fields}


def _sorted(records: list[Record], key_fields: int = 2) -> tuple[list[Record], dict[int, int]]:
    """The records in order of their first fields, and where each old position went."""
    order = sorted(range(len(records)), key=lambda at: records[at][:key_fields])
    return [records[at] for at in order], {old: new for new, old in enumerate(order)}


def _setting(name: str, secret: str) -> str:
    return name if name in _SETTINGS else f"setting{digest(secret, name)[:6]}"


def _history(history: AuditHistory, alias: Pseudonyms) -> AuditHistory:
    amendments = tuple(
        Amendment(
            tuple(key for key in each.changed if key in Protocol.model_fields), each.after_reveal, each.reason and ""
        )
        for each in history.amendments
    )
    analyses = tuple(each.renamed(partial(alias, "case")) for each in history.analyses)
    return AuditHistory(amendments, analyses=analyses, **_only(history, _HISTORY_FIELDS))
