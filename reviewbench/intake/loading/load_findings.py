"""Findings, kept as they arrived."""

import secrets
from collections import Counter
from operator import attrgetter

from sqlalchemy import func, select

from reviewbench.domain.records import NO_ARM, Finding, wording_key
from reviewbench.domain.vocabulary import RunStatus
from reviewbench.intake.loading.load_context import Loading, refuse_changes
from reviewbench.intake.loading.load_runs import RunLoader
from reviewbench.store.engine.bulk_rows import Values, insert_rows, rows_where_in
from reviewbench.store.tables import cases, findings, ratings, runs
from reviewbench.support import limits
from reviewbench.support.errors import UserError
from reviewbench.support.hashing import digest

_IDENTITY = ("case", "arm", "repetition", "text", "path", "line", "end_line", "side", "published")
_identity = attrgetter(*_IDENTITY)
_STORED = (
    select(findings.c.name, findings.c.id, cases.c.name.label("case"))
    .add_columns(func.coalesce(runs.c.arm, NO_ARM), func.coalesce(runs.c.repetition, 1))
    .add_columns(*findings.c[*_IDENTITY[3:]])
    .outerjoin_from(findings, runs)
    .join(cases, cases.c.id == findings.c.case_id)
)


def load_findings(loading: Loading, records: list[Finding], run_loader: RunLoader) -> list[int]:
    """Add the findings that are new, and return every record's finding id."""
    names = _names(records)
    stored = {row.name: row for row in rows_where_in(loading.connection, _STORED, findings.c.name, set(names))}
    fresh: dict[str, Finding] = {}
    for name, record in zip(names, records, strict=True):
        if name not in stored and name not in fresh:
            fresh[name] = record
            continue
        held, given = tuple(stored[name][2:]) if name in stored else _identity(fresh[name]), _identity(record)
        if held != given:
            before, after = (dict(zip(_IDENTITY, values, strict=True)) for values in (held, given))
            refuse_changes(f"finding '{name}'", record.source, before, after, "Each finding needs an id of its own.")

    case_ids = {loading.case_ids[record.case] for record in fresh.values()}
    _refuse_crowded_cases(loading, list(fresh.values()), case_ids)
    early_arms = _arms_on_rated_cases(loading, case_ids)
    rows = [_row(name, record, _run_of(loading, run_loader, record), early_arms) for name, record in fresh.items()]
    ids = dict(zip(fresh, insert_rows(loading.connection, findings, rows), strict=True))
    loading.added["findings"] += len(rows)
    return [ids[name] if name in ids else stored[name].id for name in names]


def _names(records: list[Finding]) -> list[str]:
    """A finding with no id is named after its content, so that importing it again finds it."""
    repeats: Counter[str] = Counter()
    names = []
    for record in records:
        if record.finding:
            names.append(record.finding)
            continue
        wording = wording_key(record.text, record.path, record.line, record.end_line, record.side)
        content = digest(record.case, record.arm, record.repetition, wording, record.published, record.excluded_run)
        repeats[content] += 1
        names.append(f"finding-{content}" if repeats[content] == 1 else f"finding-{content}-{repeats[content]}")
    return names


def _refuse_crowded_cases(loading: Loading, records: list[Finding], case_ids: set[int]) -> None:
    query = select(findings.c.case_id, func.count()).group_by(findings.c.case_id)
    totals = Counter({key: n for key, n in rows_where_in(loading.connection, query, findings.c.case_id, case_ids)})
    for record in records:
        case_id = loading.case_ids[record.case]
        totals[case_id] += 1
        if totals[case_id] > limits.FINDINGS_PER_CASE:
            raise UserError(
                f"{record.source}: case '{record.case}' would pass the limit of {limits.FINDINGS_PER_CASE:,} findings."
            )


def _run_of(loading: Loading, run_loader: RunLoader, record: Finding) -> Values:
    if record.reused:
        return {"id": None, "case_id": loading.case_ids[record.case], "status": None}
    return run_loader.run_of(record)


def _arms_on_rated_cases(loading: Loading, case_ids: set[int]) -> dict[int, set[str]]:
    """On each case that has a rating, the arms whose findings came before it. Any other arm is late there."""
    query = select(findings.c.case_id).join_from(ratings, findings).where(~ratings.c.reused).distinct()
    rated = rows_where_in(loading.connection, query, findings.c.case_id, case_ids)
    arms: dict[int, set[str]] = {row.case_id: set() for row in rated}
    early = select(findings.c.case_id, runs.c.arm).join_from(findings, runs).where(~findings.c.late).distinct()
    for case_id, arm in rows_where_in(loading.connection, early, findings.c.case_id, arms):
        arms[case_id].add(arm)
    return arms | _arms_on_silent_cases(loading, case_ids)


def _arms_on_silent_cases(loading: Loading, case_ids: set[int]) -> dict[int, set[str]]:
    """A case with no finding has no rating, but a new arm's cards stand out there all the more."""
    connection = loading.connection
    query = select(findings.c.case_id).distinct()
    silent = case_ids - {row.case_id for row in rows_where_in(connection, query, findings.c.case_id, case_ids)}
    if not silent:
        return {}
    rated = select(findings.c.case_id).join_from(ratings, findings).where(~ratings.c.reused).correlate(None)
    early = select(runs.c.arm).join_from(findings, runs).where(~findings.c.late, findings.c.case_id.in_(rated))
    arms = set(connection.scalars(early.distinct()))
    return dict.fromkeys(silent, arms) if arms else {}


def _row(name: str, record: Finding, run: Values, early_arms: dict[int, set[str]]) -> Values:
    is_late = not record.reused and run["case_id"] in early_arms and record.arm not in early_arms[run["case_id"]]
    neutral_text = record.neutral_text
    return {
        "name": name,
        "key": secrets.token_hex(10),
        "case_id": run["case_id"],
        "run_id": run["id"],
        "confirmed": False,
        "retired": False,
        "blinded": False,
        "counted": run["status"] != RunStatus.EXCLUDED,
        "published": record.published,
        "late": is_late if record.late is None else record.late,
        "path": record.path,
        "line": record.line,
        "end_line": record.end_line,
        "side": record.side,
        "wording": neutral_text and wording_key(neutral_text, record.path, record.line, record.end_line, record.side),
        "restated_from": record.restated_from,
        "part_of": record.part_of,
        "arm_severity": record.arm_severity,
        "verifier": record.verifier,
        "neutral_text": neutral_text,
        "text": record.text,
    }
