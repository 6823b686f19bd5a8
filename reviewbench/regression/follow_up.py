"""A check's runs, and the stored ones beside them, as records for a follow-up study."""

from collections.abc import Iterator, Sequence

from reviewbench.domain.records import Finding, Run
from reviewbench.regression.recognition import RerunCase

RUN_COLUMNS = ("case", "arm", "repetition", "status", "seconds", "cost_usd", "cost_basis", "model", "provider", "error")
_AS_SEEN = ("neutral_text", "restated_from")
FINDING_COLUMNS = ("case", "arm", "repetition", "text", "path", "line", "end_line", "side", *_AS_SEEN)


def earlier_name(arm: str) -> str:
    return f"{arm}-before"


def runs_for_follow_up(arm: str, cases: Sequence[RerunCase]) -> Iterator[Run]:
    for case in cases:
        for stored in case.judged.runs:
            columns = {name: getattr(stored.row, name) for name in RUN_COLUMNS[2:]}
            yield Run(case=case.judged.name, arm=earlier_name(arm), **columns)
        yield from (run.record for run in case.runs)


def findings_for_follow_up(arm: str, cases: Sequence[RerunCase]) -> Iterator[Finding]:
    """Unchanged words carry the neutral wording that people saw, so that they take its verdict at once."""
    for case in cases:
        name = case.judged.name
        for stored in case.judged.runs:
            for finding in stored.findings:
                columns = {column: getattr(finding, column) for column in FINDING_COLUMNS[3:]}
                yield Finding(case=name, arm=earlier_name(arm), repetition=stored.row.repetition, **columns)
        for run in case.runs:
            for wording in run.wordings:
                twin = wording.repeats.finding if wording.repeats and wording.is_verbatim else None
                as_seen = {column: getattr(twin, column) for column in _AS_SEEN} if twin else {}
                yield wording.published.as_finding(name, arm, run.record.repetition, **as_seen)
