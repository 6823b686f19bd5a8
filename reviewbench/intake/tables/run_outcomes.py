"""The status of a run whose row states none, but says in another column that it went wrong."""

import re

from reviewbench.domain.vocabulary import RunStatus
from reviewbench.intake.tables.cell_values import is_unknown
from reviewbench.intake.tables.header import column_name
from reviewbench.intake.tables.sheet import Cells, Sheet
from reviewbench.support.errors import UserError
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


def settle_statuses(sheet: Sheet) -> set[str]:
    """Returns the columns from which a status was read. A stated status always stands."""
    stems = {name: _AFFIXES.sub("", name) for name in sorted(sheet.columns)}
    telling = _SUCCESS | _FAILURE | _TIMEOUT | _OTHER_ENDS | _EXIT_CODES | _OUTCOMES
    stems = {name: stem for name, stem in stems.items() if stem in telling}
    used = set()
    for where, cells in sheet.rows if stems else ():
        if "status" not in cells:
            said = {name: _status(stem, cells, name) for name, stem in stems.items() if name in cells}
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


def _status(stem: str, cells: Cells, name: str) -> RunStatus | None:
    """None where only the table's author can tell. Completed where the cell says nothing against that."""
    cell = cells[name].strip().lower()
    if is_unknown(cell):
        return RunStatus.COMPLETED
    if stem in _OUTCOMES:
        return None if column_name(cell) in _FAILURE | _TIMEOUT | _OTHER_ENDS else RunStatus.COMPLETED
    if stem in _SUCCESS:
        if cell in _NO:
            return RunStatus.FAILED
        # Any other number is a score or a time.
        return RunStatus.COMPLETED if cell in _YES | _SUCCESS or cell[0] in "0123456789" else None
    if cell in _NO:
        return RunStatus.COMPLETED
    if stem in _TIMEOUT:
        # Any other number is the time limit.
        return RunStatus.TIMEOUT if cell in _YES else RunStatus.COMPLETED
    # A linter's exit code is 1 when it has findings.
    return RunStatus.FAILED if stem in _FAILURE else None
