"""Gives new findings their neutral wording and their places in concerns."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from sqlalchemy import Connection, func, select

from reviewbench.blinding.arm_names import read_names
from reviewbench.blinding.blinder import Blinder, case_blinder, read_code, worded
from reviewbench.blinding.name_masking import Names
from reviewbench.blinding.repeated_furniture import read_furniture, without_furniture
from reviewbench.concerns.editing.splitting import repeat_splits
from reviewbench.concerns.parallel_batches import in_parallel
from reviewbench.concerns.proposing.proposals import PlacedWording, propose
from reviewbench.concerns.proposing.similarity import ComparedClaim
from reviewbench.domain.vocabulary import EventKind
from reviewbench.store.derived.current_state import IS_LIVE, NEEDS_DEDUP
from reviewbench.store.derived.standings import settle_cases
from reviewbench.store.engine.bulk_rows import Values, rows_where_in, update_rows
from reviewbench.store.events import log_event
from reviewbench.store.rows.placements import Placement, create_concerns, place
from reviewbench.store.stored_protocol import stored_protocol
from reviewbench.store.study_store import Store
from reviewbench.store.tables import cases, findings

# Each batch is saved by itself, so that raters never wait long.
_BATCH_FINDINGS = 5_000


class DedupResult(NamedTuple):
    findings: int
    """Findings newly handled."""
    concerns: int
    """Concerns now in the study."""
    proposed: int
    """Findings newly proposed for a merge, which a matcher must confirm."""


class _Finding(NamedTuple):
    id: int
    case_id: int
    concern_id: int | None
    confirmed: bool
    is_live: bool
    blinded: bool
    wording: str
    neutral_text: str
    restated_from: str | None
    part_of: str | None
    path: str | None
    line: int | None
    end_line: int | None
    side: str


@dataclass
class _Plan:
    """What to change on one case, if its findings are still as they were."""

    basis: list[_Finding]
    texts: dict[int, Values] = field(default_factory=dict)
    joins: dict[int, Placement] = field(default_factory=dict)
    new_concerns: list[dict[int, bool]] = field(default_factory=list)
    """For each, whether each of its findings is confirmed."""


def deduplicate(store: Store, actor: str | None = None, *, parallel: bool = False) -> DedupResult:
    """Handle every new finding. A case that changes meanwhile is planned again.

    `parallel` is for the command line: inside Streamlit, a new process would run the page's script again.
    """
    with store.read() as connection:
        query = select(findings.c.case_id, func.count()).where(NEEDS_DEDUP).group_by(findings.c.case_id)
        waiting = dict(connection.execute(query).all())
        furniture = read_furniture(connection) if waiting else frozenset()
    waiting = _cases_that_may_name_an_arm(store) | waiting

    handled = proposed = 0
    plan_cases = partial(_plan_cases, furniture=furniture)
    while batches := list(_batches(waiting)):
        changed: set[int] = set()
        planned = in_parallel(plan_cases, store, batches) if parallel else map(partial(plan_cases, store), batches)
        for names, plans in planned:
            saved = _save(store, names, plans, actor) if plans else {}
            changed |= plans.keys() - saved.keys()
            for plan in saved.values():
                placed = {i: p.confirmed for i, p in plan.joins.items()}
                placed.update(item for members in plan.new_concerns for item in members.items())
                handled += len(placed.keys() | plan.texts.keys())
                proposed += list(placed.values()).count(False)
        waiting = {case_id: waiting[case_id] for case_id in changed}
    with store.read() as connection:
        total = connection.scalar(select(func.count(findings.c.concern_id.distinct())).where(IS_LIVE))
    return DedupResult(handled, total or 0, proposed)


def _cases_that_may_name_an_arm(store: Store) -> dict[int, int]:
    """An arm that was added after a text was blinded has yet to be masked in it."""
    with store.read() as connection:
        names = read_names(connection)
        query = select(*findings.c["case_id", "neutral_text", "restated_from"]).where(findings.c.blinded)
        rows = connection.execute(query).all()
    suspects = {case_id for case_id, text, earlier in rows if names.may_be_in(f"{text} {earlier or ''}")}
    return dict(Counter(row[0] for row in rows if row[0] in suspects))


def _batches(sizes: dict[int, int]) -> Iterator[set[int]]:
    batch: set[int] = set()
    total = 0
    for case_id in sorted(sizes):
        batch.add(case_id)
        total += sizes[case_id]
        if total >= _BATCH_FINDINGS:
            yield batch
            batch, total = set(), 0
    if batch:
        yield batch


def _read_findings(connection: Connection, case_ids: Collection[int]) -> dict[int, list[_Finding]]:
    columns = [IS_LIVE if name == "is_live" else findings.c[name] for name in _Finding._fields]
    by_case = defaultdict(list)
    for row in rows_where_in(connection, select(*columns).order_by(findings.c.id), findings.c.case_id, case_ids):
        by_case[row[1]].append(_Finding(*row))
    return by_case


def _plan_cases(store: Store, case_ids: Collection[int], furniture: frozenset[str]) -> tuple[Names, dict[int, _Plan]]:
    with store.read() as connection:
        names = read_names(connection)
        by_case = _read_findings(connection, case_ids)
        query = select(findings.c.id, findings.c.text).where(~findings.c.blinded)
        texts = {
            row.id: without_furniture(row.text, furniture)
            for row in rows_where_in(connection, query, findings.c.case_id, case_ids)
        }
        urls = {
            row.id: row.url for row in rows_where_in(connection, select(*cases.c["id", "url"]), cases.c.id, case_ids)
        }

    plans = {}
    for case_id, rows in by_case.items():
        blinder = case_blinder(names, partial(_read_code, store, case_id), [row.path for row in rows], urls[case_id])
        plan = _Plan(rows)
        blinded = [
            _mask_again(row, blinder, plan) if row.blinded else _blind(row, texts[row.id], blinder, plan)
            for row in rows
        ]
        _plan_places(_follow_restatements([row for row in blinded if row.is_live], plan), plan)
        if plan.texts or plan.joins or plan.new_concerns:
            plans[case_id] = plan
    return names, plans


def _read_code(store: Store, case_id: int) -> str:
    with store.read() as connection:
        return read_code(connection, case_id)


def _blind(finding: _Finding, text: str, blinder: Blinder, plan: _Plan) -> _Finding:
    imported = finding.neutral_text or ""
    neutral = blinder.masked(imported, in_claim=True) if imported.strip() else blinder.neutral(text)
    earlier = finding.restated_from and blinder.masked(finding.restated_from, in_claim=True)
    return _reword(finding, neutral, earlier, plan)


def _mask_again(finding: _Finding, blinder: Blinder, plan: _Plan) -> _Finding:
    neutral, earlier = finding.neutral_text, finding.restated_from
    if not blinder.names.may_be_in(f"{neutral} {earlier or ''}"):
        return finding
    masked = blinder.masked(neutral), earlier and blinder.masked(earlier)
    return finding if masked == (neutral, earlier) else _reword(finding, *masked, plan)


def _follow_restatements(rows: list[_Finding], plan: _Plan) -> list[_Finding]:
    """A new twin of a claim that a model has restated is restated in the same words."""
    restated = {
        worded(row, row.restated_from, None)["wording"]: row for row in rows if row.restated_from and not row.part_of
    }
    return [
        _reword(row, twin.neutral_text, twin.restated_from, plan)
        if row.concern_id is None and (twin := restated.get(row.wording))
        else row
        for row in rows
    ]


def _reword(finding: _Finding, neutral: str, restated_from: str | None, plan: _Plan) -> _Finding:
    plan.texts[finding.id] = worded(finding, neutral, restated_from) | {"blinded": True}
    return finding._replace(**plan.texts[finding.id])


def _plan_places(rows: list[_Finding], plan: _Plan) -> None:
    # Where twins are in different concerns, a confirmed one decides.
    placed = {row.wording: row for row in sorted(rows, key=lambda row: row.confirmed) if row.concern_id}
    new: dict[str, list[_Finding]] = defaultdict(list)
    for row in rows:
        if row.concern_id is None and (twin := placed.get(row.wording)):
            plan.joins[row.id] = Placement(twin.concern_id, twin.confirmed)
        elif row.concern_id is None:
            new[row.wording].append(row)
    if not new:
        return

    distinct = [*placed.values(), *(twins[0] for twins in new.values())]
    wordings = [
        PlacedWording(ComparedClaim(r.neutral_text, r.path, r.line, r.end_line), r.wording, r.concern_id)
        for r in distinct
    ]
    for concern_id, keys in propose(wordings):
        if concern_id:
            plan.joins |= {row.id: Placement(concern_id, confirmed=False) for key in keys for row in new[key]}
        else:
            plan.new_concerns.append({row.id: key == keys[0] for key in keys for row in new[key]})


def _save(store: Store, names: Names, plans: dict[int, _Plan], actor: str | None) -> dict[int, _Plan]:
    """Carry out the plans that still hold, and return them."""
    with store.write() as connection:
        now = _read_findings(connection, plans) if read_names(connection).given == names.given else {}
        plans = {case_id: plan for case_id, plan in plans.items() if now.get(case_id) == plan.basis}
        if not plans:
            return plans
        update_rows(connection, findings, {i: values for plan in plans.values() for i, values in plan.texts.items()})
        wanted = [(case_id, members) for case_id, plan in plans.items() for members in plan.new_concerns]
        concern_ids = create_concerns(connection, [(case_id, None) for case_id, _ in wanted], reviewed=False)
        moves = {i: placement for plan in plans.values() for i, placement in plan.joins.items()}
        for concern_id, (_, members) in zip(concern_ids, wanted, strict=True):
            moves.update((i, Placement(concern_id, confirmed)) for i, confirmed in members.items())
        event_id = log_event(connection, EventKind.DEDUP, actor, findings=len(moves))
        place(connection, moves, event_id)
        repeat_splits(connection, plans, moves, event_id)
        settle_cases(connection, stored_protocol(connection).raters, plans)
    return plans
