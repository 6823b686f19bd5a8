"""Which absent runs the runner can make, and which it must skip. It needs no key, and calls no reviewer."""

import json
from collections import Counter
from collections.abc import Collection, Set
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from sqlalchemy import Connection, select

from reviewbench.domain.protocol.arm_settings import DrivenArm, GitHubArm, HttpArm, ProcessArm, ServedArm, with_variants
from reviewbench.domain.protocol.study_toml import Protocol
from reviewbench.runner.briefing.brief import Material, load_materials
from reviewbench.runner.briefing.review_prompts import Template, placeholders
from reviewbench.store.derived.absent_runs import IS_COUNTED, AbsentRuns, absent_runs
from reviewbench.store.tables import runs
from reviewbench.support.errors import UserError

_MADE = select(*runs.c["arm", "case_id", "repetition"]).where(IS_COUNTED, runs.c.configuration.is_not(None))


@dataclass
class MissingRuns:
    to_make: AbsentRuns = field(default_factory=dict)
    skipped: Counter[tuple[str, str]] = field(default_factory=Counter)
    """How many cases an arm cannot review, by the arm and what those cases have or lack."""


def missing_runs(
    connection: Connection,
    protocol: Protocol,
    folder: Path,
    only_arms: Collection[str] | None = None,
    only_cases: Set[int] | None = None,
    afresh: Collection[str] = (),
) -> MissingRuns:
    """The runs that the runner has made of the arms in `afresh` are taken as absent."""
    driven = {name: arm for name, arm in with_variants(protocol.arms).items() if isinstance(arm, DrivenArm)}
    absent = absent_runs(connection, protocol, driven if only_arms is None else only_arms)
    for run in connection.execute(_MADE.where(runs.c.arm.in_(afresh), runs.c.repetition <= protocol.repetitions)):
        absent[run.arm][run.case_id] = absent[run.arm].get(run.case_id, frozenset()) | {run.repetition}
    case_ids = set[int]().union(*absent.values())
    materials = load_materials(
        connection, case_ids if only_cases is None else case_ids & only_cases, protocol.collection, folder
    )
    missing, kinds = MissingRuns(), set(materials.values())
    for name, by_case in absent.items():
        lacks = {material: why_skipped(driven[name], material, folder) for material in kinds}
        missing.to_make[name] = {}
        for case_id in sorted(by_case.keys() & materials.keys()):
            if lack := lacks[materials[case_id]]:
                missing.skipped[name, lack] += 1
            else:
                missing.to_make[name][case_id] = by_case[case_id]
    return missing


def why_skipped(arm: DrivenArm, case: Material, folder: Path) -> str | None:
    if isinstance(arm, GitHubArm):
        return None if case.pull_request else "no pull request or no head"
    if isinstance(arm, HttpArm) and not placeholders(json.dumps(arm.body)) & {
        "prompt",
        "diff" if case.diff else "context",
    }:
        return f"{'a' if case.diff else 'no'} diff, because its body would not deliver them"
    if isinstance(arm, ServedArm) and case.diff:
        # A prompt file that cannot be read is for `run` to report.
        with suppress(UserError):
            if not Template(arm, folder).holds_diff:
                return "a diff, because its prompt has no {diff}"
    if isinstance(arm, ProcessArm) and case.lost_from:
        return f"a commit that is gone from {case.lost_from}, which you can fetch or put back"
    return None if case.diff or case.context else "no diff to send"
