"""Runs of which a findings table says nothing. No finding may mean a clean review or no review."""

from collections.abc import Collection, Iterator
from itertools import chain, islice, product

from sqlalchemy import select

from reviewbench.domain.records import Finding
from reviewbench.intake.loading.load_context import Loading, RunKey
from reviewbench.store.tables import cases, runs
from reviewbench.support.doors import option
from reviewbench.support.errors import UserError

_MOST_CLEAN_RUNS = 500_000


def refuse_silence(loading: Loading, findings: list[Finding], known: Collection[RunKey]) -> None:
    for case, (_, arm, repetition) in _gaps(loading, findings, known):
        raise UserError(
            f"{_file_of(findings)}: arm '{arm}' has no finding and no run on case '{case}', repetition {repetition}. "
            "Did it find nothing there, or not run? "
            f"Import a runs table with the findings, or say which with {option('silence', 'clean')} or "
            f"{option('silence', 'missing')}."
        )


def silent_runs(loading: Loading, findings: list[Finding], known: Collection[RunKey]) -> list[RunKey]:
    keys = [key for _, key in islice(_gaps(loading, findings, known), _MOST_CLEAN_RUNS + 1)]
    if len(keys) > _MOST_CLEAN_RUNS:
        raise UserError(
            f"{_file_of(findings)}: {option('silence', 'clean')} would add more than the limit of "
            f"{_MOST_CLEAN_RUNS:,} runs. Check its case, arm and repetition columns."
        )
    return keys


def _gaps(loading: Loading, findings: list[Finding], known: Collection[RunKey]) -> Iterator[tuple[str, RunKey]]:
    """The table's arms on every case, and arms that were imported earlier on the table's new cases."""
    connection = loading.connection
    case_ids = {name: case_id for name, case_id in connection.execute(select(cases.c.name, cases.c.id))}
    stored = {tuple(row) for row in connection.execute(select(runs.c.case_id, runs.c.arm, runs.c.repetition))}
    named = sorted({(finding.arm, finding.repetition) for finding in findings})
    earlier = {arm for _, arm, _ in stored} - loading.protocol.runs_wanted().keys() - {arm for arm, _ in named}
    for case, (arm, repetition) in chain(
        product(sorted(case_ids), named), product(sorted(loading.new_cases), [(arm, 1) for arm in sorted(earlier)])
    ):
        key = (case_ids[case], arm, repetition)
        if key not in stored and key not in known:
            yield case, key


def _file_of(findings: list[Finding]) -> str:
    return findings[0].source.rpartition(", ")[0] or findings[0].source
