"""Each arm's settings, as its runs recorded them."""

import json
from collections import defaultdict
from contextlib import suppress
from typing import Any

from sqlalchemy import Connection, select

from reviewbench.analysis.snapshot.study_facts import SettingValues
from reviewbench.domain.vocabulary import RunStatus
from reviewbench.store.derived.absent_runs import IS_COUNTED
from reviewbench.store.tables import runs

FILE_CONTENTS = "prompt_or_program_text"
"""What the report calls the digests of an arm's files."""

_OBSERVED = ("model", "provider", "reasoning", "concurrency")
_DESCRIBED = select(*runs.c["arm", "status", "configuration", *_OBSERVED]).where(IS_COUNTED).distinct()


def read_settings(connection: Connection) -> dict[str, SettingValues]:
    seen: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for run in connection.execute(_DESCRIBED):
        settings = _configured(run.configuration)
        if run.status == RunStatus.COMPLETED:
            settings |= {name: value for name in _OBSERVED if (value := getattr(run, name))}
        else:
            # A run that failed early may not have learnt which model answers.
            settings = {name: value for name, value in settings.items() if name not in _OBSERVED}
        for name, value in settings.items():
            seen[run.arm][name].add(json.dumps(value, sort_keys=True))
    return {arm: {name: frozenset(values) for name, values in found.items()} for arm, found in seen.items()}


def _configured(configuration: str | None) -> dict[str, Any]:
    """An imported configuration may be any text."""
    with suppress(ValueError, RecursionError):
        if isinstance(parsed := json.loads(configuration or "{}"), dict):
            return {FILE_CONTENTS if name == "digests" else name: value for name, value in parsed.items()}
    return {"configuration": configuration}
