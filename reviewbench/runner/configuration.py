"""An arm's configuration as each run records it, so that a changed arm's results never join the old ones."""

import json
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from reviewbench.domain.protocol.collection_settings import Collection
from reviewbench.domain.protocol.written_keys import apart_from_keys
from reviewbench.intake.outputs.scope import ALL
from reviewbench.runner.reviewers.named_files import STUDY
from reviewbench.runner.reviewers.reviewer import Reviewer
from reviewbench.support.hashing import digest
from reviewbench.support.json_text import dig

_LONGEST_VALUE = 5000
# These do not change what the reviewer does.
_INCIDENTAL = {"notes", "known_as", "prices", "api_key_env", "api_key_header", "prompt_file"}


def configuration_of(reviewer: Reviewer, rules: Collection, answered: Iterable[str]) -> str:
    """Defaults are left out, so that a later release's new key is not a change.

    So is a named file of which the `answered` runs' configurations hold no digest to compare.
    """
    settings = reviewer.arm.model_dump(mode="json", exclude_defaults=True, exclude={"variants", "scope"})
    settings |= rules.model_dump(mode="json", exclude_defaults=True, include={"withhold_paths", "withhold_patterns"})
    files = reviewer.files()
    for earlier in map(_digests_in, answered):
        files = {name: value for name, value in files.items() if name in earlier or not name.startswith(STUDY)}
    if files:
        settings["digests"] = files
    return with_scope(_written({name: _short(value) for name, value in settings.items()}), reviewer.arm.scope)


def with_scope(configuration: str, scope: str | None) -> str:
    """A configuration names the scope that was applied, unless every finding was kept."""
    return configuration if scope in (None, ALL) else _written(json.loads(configuration) | {"scope": scope})


def differences(recorded: str, current: str) -> list[str]:
    """The settings that make it another arm."""
    try:
        old, new = _flat(json.loads(recorded)), _flat(json.loads(current))
    except (ValueError, TypeError):
        return ["configuration"]
    names = (old.keys() | new.keys()) - _INCIDENTAL
    return sorted(name for name in names if apart_from_keys(old.get(name)) != apart_from_keys(new.get(name)))


def _digests_in(configuration: str) -> dict[str, Any]:
    """An imported configuration may be any text."""
    with suppress(ValueError, RecursionError):
        if isinstance(digests := dig(json.loads(configuration), "digests"), dict):
            return digests
    return {}


def _written(settings: dict[str, Any]) -> str:
    return json.dumps(settings, sort_keys=True, ensure_ascii=False)


def _flat(settings: dict[str, Any]) -> dict[str, Any]:
    flat = dict(settings)
    return {f"the text of {name}": value for name, value in dict(flat.pop("digests", {})).items()} | flat


def _short(value: Any) -> Any:
    text = json.dumps(value, sort_keys=True)
    return value if len(text) <= _LONGEST_VALUE else f"digest {digest(text)}"
