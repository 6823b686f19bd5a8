"""Chooses the cases and arms to score, and reads what the arms published."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlalchemy import func, select

from reviewbench.domain.protocol.arm_settings import with_variants
from reviewbench.domain.vocabulary import Split
from reviewbench.store.derived.case_splits import SPLIT
from reviewbench.store.derived.current_scores import IS_PLAIN_PROMPT
from reviewbench.store.engine.bulk_rows import AnyRow, rows_where_in
from reviewbench.store.study_folder import PROTOCOL_FILE
from reviewbench.store.study_store import Store
from reviewbench.store.tables import cases, findings, references, runs
from reviewbench.support.doors import option, switch
from reviewbench.support.errors import UserError, suggest
from reviewbench.support.writing.phrases import counted

_CASES = select(*cases.c["id", "name", "kind", "answer_key"], SPLIT, IS_PLAIN_PROMPT.label("is_plain")).order_by(
    cases.c.id
)
_ARMS = select(runs.c.arm, func.count(runs.c.configuration)).group_by(runs.c.arm).order_by(runs.c.arm)
_FLAGS = select(*references.c["case_id", "name", "text", "path", "line", "end_line"]).order_by(references.c.id)
_RUNS = select(
    *runs.c["id", "case_id", "arm", "repetition", "status", "seconds", "cost_usd", "format_compliant"]
).order_by(runs.c.repetition)
# As they arrived, so that a rater who splits a claim does not move a score.
_PUBLISHED = (
    select(*findings.c["run_id", "text", "arm_severity", "path", "line", "end_line"])
    .where(findings.c.published, findings.c.part_of.is_(None))
    .order_by(findings.c.id)
)


class Published(NamedTuple):
    text: str
    severity: str | None
    path: str | None = None
    line: int | None = None
    end_line: int | None = None


@dataclass
class Scope:
    holdout: bool
    cases: list[AnyRow]
    arms: list[str]
    every_case: list[AnyRow]
    is_whole: bool
    """Whether it has every case of its split."""
    notes: list[str] = field(default_factory=list)


@dataclass
class PublishedAnswers:
    flags: dict[int, list[AnyRow]] = field(default_factory=lambda: defaultdict(list))
    """By case."""
    runs: dict[int, list[AnyRow]] = field(default_factory=lambda: defaultdict(list))
    """By case, with the excluded ones."""
    published: dict[int, list[Published]] = field(default_factory=lambda: defaultdict(list))
    """By run."""


def choose(
    store: Store, *, holdout: bool = False, only_arms: Collection[str] = (), only_cases: Collection[str] = ()
) -> Scope:
    with store.read() as connection:
        rows = list(connection.execute(_CASES))
        was_driven = {arm: bool(configured) for arm, configured in connection.execute(_ARMS)}
    split = [row for row in rows if (row.split == Split.HOLDOUT) == holdout]
    chosen = _named_cases(split, rows, only_cases, holdout) if only_cases else split
    if not rows:
        raise UserError("The study has no case. Add one with: reviewbench case")
    if not chosen and holdout:
        raise UserError("The study has no holdout case.")
    if not chosen:
        raise UserError(f"The study has no tuning case. Add {switch('holdout')} to score the holdout.")
    declared = with_variants(store.protocol.arms)
    known = list(dict.fromkeys([*declared, *was_driven]))
    for name in only_arms:
        if name not in known:
            raise UserError(f"There is no arm '{name}'.{suggest(name, known)}")
    dropped = [] if only_arms else [name for name in known if name not in declared and was_driven[name]]
    arms = [name for name in known if (name in only_arms if only_arms else name not in dropped)]
    if not arms:
        raise UserError(f"The study has no arm to score. Add an [arms.NAME] section to {PROTOCOL_FILE}.")
    scope = Scope(holdout, chosen, arms, rows, is_whole=not only_cases)
    if not holdout and len(rows) > len(split):
        scope.notes.append(f"Left {counted(len(rows) - len(split), 'holdout case')} alone.")
    for name in dropped:
        advice = f"Name it with {option('arms', flag='arm')} to score it."
        scope.notes.append(f"Left out arm '{name}', which {PROTOCOL_FILE} no longer has. {advice}")
    return scope


def _named_cases(split: list[AnyRow], rows: list[AnyRow], names: Collection[str], holdout: bool) -> list[AnyRow]:
    allowed, known = {row.name for row in split}, {row.name for row in rows}
    for name in names:
        if name not in known:
            raise UserError(f"There is no case '{name}'.{suggest(name, known)}")
        if name not in allowed:
            advice = "is not in the holdout. Leave out" if holdout else "is in the holdout. To score it, add"
            raise UserError(f"Case '{name}' {advice} {switch('holdout')}.")
    return [row for row in split if row.name in names]


def read_answers(store: Store, scope: Scope) -> PublishedAnswers:
    answers, case_ids, arms = PublishedAnswers(), [case.id for case in scope.cases], set(scope.arms)
    with store.read() as connection:
        flags = list(rows_where_in(connection, _FLAGS, references.c.case_id, case_ids))
        made = [run for run in rows_where_in(connection, _RUNS, runs.c.case_id, case_ids) if run.arm in arms]
        published = list(rows_where_in(connection, _PUBLISHED, findings.c.run_id, [run.id for run in made]))
    for flag in flags:
        answers.flags[flag.case_id].append(flag)
    for run in made:
        answers.runs[run.case_id].append(run)
    for run_id, *finding in published:
        answers.published[run_id].append(Published(*finding))
    return answers
