"""Adds an arm to study.toml, and leaves every line of the lead's as it is."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import tomlkit

from reviewbench.domain.protocol.study_toml import Protocol, parse_protocol
from reviewbench.domain.protocol.written_keys import refuse_written_keys
from reviewbench.runner.presets.arm_text import arm_section
from reviewbench.store.amendments import is_frozen
from reviewbench.store.stored_protocol import stored_text
from reviewbench.store.study_folder import PROTOCOL_FILE
from reviewbench.store.study_store import Store
from reviewbench.support.errors import UserError

_RULE = "# The rule that decides. With no keys, it has the default margins.\n[adoption]\n"


def add_preset_arm(
    store: Store, name: str, preset: str, *, is_baseline: bool, rules: Sequence[str], choices: Mapping[str, Any]
) -> list[str]:
    """Returns what else it changed or the lead must know. A study's second arm makes it one that can decide."""
    with store.read() as connection:
        original, has_run = stored_text(connection), is_frozen(connection)
    before, notes = store.protocol, []
    if name in before.arms:
        raise UserError(
            f"{store.folder / PROTOCOL_FILE} already has an arm '{name}'. Edit it there, or use another name."
        )
    section, lacks_prices = arm_section(name, preset, rules, choices)
    [(name, arm)] = _parsed(section, f"The new arm '{name}'").arms.items()
    refuse_written_keys(f"arms.{name}", arm)

    text = original.replace("\r\n", "\n")
    is_second = len(before.arms) == 1 and not has_run
    if is_baseline or (is_second and not before.baseline):
        baseline = name if is_baseline else next(iter(before.arms))
        text = _with_baseline(text, baseline)
        notes.append(f"'{baseline}' is the baseline, with which the other arms are compared.")
    if is_second and before.adoption is None:
        text = _uncommented(text, "adoption", {}, r"^# \[adoption\]$", "[adoption]") or _appended(text, _RULE)
        notes.append("The default adoption rule will decide. To only describe the arms, remove [adoption].")
    text = _appended(text, section)
    if lacks_prices:
        notes.append(
            "Its cost is unknown, which can keep the rule from deciding. Fill in its prices before you run it."
        )
    if has_run:
        notes.append(
            f'The study has run, so this is an amendment. To explain it: reviewbench amend {store.folder} "WHY"'
        )

    _parsed(text, f"{store.folder / PROTOCOL_FILE} with the new arm")
    store.replace_protocol_file(text.replace("\n", "\r\n") if "\r\n" in original else text)
    store.sync_protocol()
    return notes


def _parsed(text: str, source: str) -> Protocol:
    """No message gives a line number in a file that was never written."""
    try:
        return parse_protocol(text, source)
    except UserError as error:
        raise UserError(re.sub(r", line \d+", "", str(error), count=1)) from error


def _appended(text: str, section: str) -> str:
    return f"{text.rstrip()}\n\n{section}".lstrip("\n")


def _with_baseline(text: str, name: str) -> str:
    document = tomlkit.parse(text)
    if "baseline" in document:
        document["baseline"] = name
        return document.as_string()
    line = f"baseline = {tomlkit.item(name).as_string()}"
    return _uncommented(text, "baseline", name, r'^# baseline = "lint"$', line) or f"{line}\n{text}"


def _uncommented(text: str, key: str, value: object, example: str, line: str) -> str | None:
    """The template's example gives way to `line`, so that the lead cannot later turn on a second one.

    None if it is gone, or if the line would mean anything else there.
    """
    edited = re.sub(example, lambda _: line, text, count=1, flags=re.MULTILINE)
    with suppress(tomllib.TOMLDecodeError):
        if tomllib.loads(edited) == tomllib.loads(text) | {key: value}:
            return edited
    return None
