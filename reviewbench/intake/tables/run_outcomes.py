"""How a table's row or a reviewer's JSON says that a run went wrong."""

import re
from typing import Any

from reviewbench.domain.vocabulary import RunStatus
from reviewbench.intake.tables.cell_values import is_unknown
from reviewbench.intake.tables.header import column_name
from reviewbench.intake.tables.sheet import Sheet
from reviewbench.support.errors import UserError
from reviewbench.support.json_text import dig
from reviewbench.support.writing.phrases import excerpt

_YES = {"1", "1.0", "true", "t", "yes", "y"}
_NO = {"0", "0.0", "false", "f", "no", "n"}
_AFFIXES = re.compile(r"^((is|has|had|was|did|run|job|review)_)+|_(flag|message|msg|type|text|reason)$")
_SUCCESS = {"success", "successful", "succeeded", "ok", "completed", "complete", "finished"}
_FAILURE = {"error", "errored", "err", "exception", "traceback", "failed", "failure", "crashed", "crash"}
_TIMEOUT = {"timed_out", "timedout", "timeout", "time_out"}
_OTHER_ENDS = {"fail", "cancelled", "canceled", "aborted", "killed", "skipped", "incomplete", "excluded", "exclusion"}
_EXIT_CODES = {"exit_code", "exitcode", "exit_status", "return_code", "returncode"}
_OUTCOMES = {"outcome", "result", "state", "conclusion"}
_TELLING = _SUCCESS | _FAILURE | _TIMEOUT | _OTHER_ENDS | _EXIT_CODES | _OUTCOMES
_STATES = {"status", "state"}
_UNDER_WAY = {"submitted", "pending", "queued", "waiting", "started", "running", "processing", "in_progress", "partial"}
_STATUS_OF_WORD = {
    **dict.fromkeys(_OTHER_ENDS, RunStatus.INCOMPLETE),
    **dict.fromkeys(_FAILURE, RunStatus.FAILED),
    **dict.fromkeys(_TIMEOUT, RunStatus.TIMEOUT),
}


def settle_statuses(sheet: Sheet) -> set[str]:
    """Returns the columns from which a status was read. A stated status always stands."""
    stems = {name: _AFFIXES.sub("", name) for name in sorted(sheet.columns)}
    stems = {name: stem for name, stem in stems.items() if stem in _TELLING}
    used = set()
    for where, cells in sheet.rows if stems else ():
        if "status" not in cells:
            said = {name: _status(stem, cells[name]) for name, stem in stems.items() if name in cells}
            used |= {name for name, status in said.items() if status and stems[name] not in _EXIT_CODES | _OUTCOMES}
            if RunStatus.TIMEOUT in said.values():
                cells["status"] = RunStatus.TIMEOUT
            elif RunStatus.FAILED in said.values():
                cells["status"] = RunStatus.FAILED
            elif unclear := [name for name, status in said.items() if status is None]:
                raise UserError(
                    f"{where}: '{unclear[0]}' is '{excerpt(cells[unclear[0]])}', so the run may not have completed. "
                    f"Give it a 'status': {', '.join(RunStatus)}."
                )
    return used


def reported_end(report: dict[str, Any], *, has_findings: bool) -> tuple[RunStatus, str] | None:
    """The status of a review that its own JSON calls unfinished, and the field that says so."""
    stated = str(report.get("status")).lower()
    ends = {}
    for name, value in report.items():
        stem = _AFFIXES.sub("", column_name(name))
        is_a_flag = isinstance(value, bool) and stem != "errors"
        if stated in _SUCCESS or stated in _STATUS_OF_WORD:
            # Only a plain flag can speak against a stated status.
            counts = is_a_flag or name == "status"
        else:
            # Beside findings, a message, a count or a verdict may be about one file, or about the code under review.
            counts = is_a_flag or stem in _STATES or not has_findings
        if counts and (status := _status_of_field(stem, value)):
            ends[status] = f"the reviewer reported '{excerpt(value, 500)}' as its '{name}'"
    worst_first = (RunStatus.TIMEOUT, RunStatus.FAILED, RunStatus.INCOMPLETE)
    return next(((status, ends[status]) for status in worst_first if status in ends), None)


def _status_of_word(stem: str, written: str) -> RunStatus | None:
    word = column_name(written)
    return RunStatus.INCOMPLETE if stem in _STATES and word in _UNDER_WAY else _STATUS_OF_WORD.get(word)


def _status_of_field(stem: str, value: Any) -> RunStatus | None:
    if stem in _OUTCOMES | _STATES:
        return _status_of_word(stem, value) if isinstance(value, str) else None
    if str(value).lower() in _SUCCESS or (stem == "errors" and isinstance(value, dict)):
        return None
    if stem == "errors" and isinstance(value, list):
        # semgrep lists here, as a warning, each file that it could parse only in part.
        value = [error for error in value if str(dig(error, "level")).lower() not in ("warn", "warning", "info")]
    stem = "error" if stem == "errors" else stem
    if stem not in _TELLING or value in ([], {}) or not str(value).strip():
        return None
    status = _status(stem, str(value))
    # Nobody can be asked here. A list or a count under `skipped` is of files.
    return status or (RunStatus.INCOMPLETE if value is True else RunStatus.FAILED if stem in _EXIT_CODES else None)


def _status(stem: str, written: str) -> RunStatus | None:
    """None where only the table's author can tell. Completed where the cell says nothing against that."""
    cell = written.strip().lower()
    if is_unknown(cell):
        return RunStatus.COMPLETED
    if stem in _OUTCOMES:
        return None if _status_of_word(stem, cell) else RunStatus.COMPLETED
    if stem in _SUCCESS:
        if cell in _NO:
            return RunStatus.FAILED
        # Any other number is a score or a time.
        return RunStatus.COMPLETED if cell in _YES | _SUCCESS or cell[:1].isdigit() else None
    if cell in _NO:
        return RunStatus.COMPLETED
    if stem in _TIMEOUT:
        # Any other number is the time limit.
        return RunStatus.TIMEOUT if cell in _YES else RunStatus.COMPLETED
    # A linter's exit code is 1 when it has findings.
    return RunStatus.FAILED if stem in _FAILURE else None
