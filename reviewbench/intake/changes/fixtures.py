"""Seeded-bug fixtures: `{"id", "diff", "expected_flags"}`."""

from pathlib import Path
from typing import Any

from reviewbench.domain.vocabulary import Category, Severity
from reviewbench.intake.changes.change import Change
from reviewbench.intake.changes.diff_cutting import HUNK_HEADER, file_sections, header_and_hunks, hunk_text, lines_of
from reviewbench.intake.changes.patch import change_of_diff
from reviewbench.intake.changes.patch_text import bare_diff
from reviewbench.intake.changes.plain_prompts import answer_key_text, parse_answer_key
from reviewbench.intake.outputs.findings_json import read_findings
from reviewbench.support.errors import UserError
from reviewbench.support.files import read_text
from reviewbench.support.json_text import dig, json_values

# A fixture's title or description usually names its bug, so neither is taken.
_OPTIONAL = (
    "kind",
    "family",
    "split",
    "context",
    "contract",
    "policy",
    "prior_comments",
    "reproduce",
    "acceptable",
    "irrelevant",
    "gold_review",
)


def read_fixtures(source: Path) -> list[Change]:
    files = [source] if not source.is_dir() else sorted(filter(_is_fixture_file, source.rglob("*")))
    changes = []
    for file in files:
        for line, value in json_values(read_text(file), str(file)):
            if isinstance(value, list):
                changes += [_change(item, f"{file}, item {number}") for number, item in enumerate(value, 1)]
            else:
                changes.append(_change(value, f"{file}, line {line}"))
    if not changes:
        raise UserError(f"{source}: it holds no fixture. Fixtures are .json or .jsonl files.")
    return changes


def _is_fixture_file(path: Path) -> bool:
    return path.suffix.lower() in (".json", ".jsonl") and not path.name.startswith(".")


def _change(fixture: Any, source: str) -> Change:
    subject = "prompt" if dig(fixture, "prompt") and not dig(fixture, "diff") else "diff"
    for name, kinds, what in (("id", (str, int), "text"), (subject, str, "text"), ("expected_flags", list, "a list")):
        if not isinstance(dig(fixture, name), kinds):
            raise UserError(f"{source}: a fixture needs '{name}', as {what}.")
    if subject == "prompt":
        change = Change(source, {"context": f"{fixture.get('context') or ''}\n\n{fixture['prompt']}".lstrip()})
    else:
        change = change_of_diff(_recounted(bare_diff(fixture["diff"], source)), source)
    if (key := fixture.get("answer_key")) is not None:
        change.values["answer_key"] = answer_key_text(parse_answer_key(answer_key_text(key), source))
    flags = fixture["expected_flags"]
    change.values = {name: fixture.get(name) for name in _OPTIONAL} | change.values
    change.values |= {"case": str(fixture["id"]), "clean": not flags}
    read = read_findings(flags)
    if read.failure:
        raise UserError(f"{source}: in expected_flags, {str(read.failure).replace('finding', 'flag', 1)}.")
    for number, (flag, claim) in enumerate(zip(flags, read.claims, strict=True), 1):
        reference = claim.model_dump(include={"text", "path", "line", "end_line"})
        reference["reference"] = str(dig(flag, "id") or f"flag-{number}")
        for name, vocabulary in (("category", Category), ("severity", Severity)):
            word = str(dig(flag, name) or "").strip().lower()
            if word in set(vocabulary):
                reference[name] = word
            elif word:
                change.notes.append(f"{source}: left out the {name} '{word}', which is not {'/'.join(vocabulary)}.")
        change.references.append(reference)
    return change


def _recounted(diff: str) -> str:
    """Fixtures are written by hand, and their hunks' lengths are often wrong."""
    parts = []
    for section in file_sections(diff):
        header, hunks = header_and_hunks(section)
        parts.append(header)
        for hunk in hunks:
            first, *lines = lines_of(hunk)
            stated = HUNK_HEADER.match(first)
            assert stated
            recounted = hunk_text(int(stated[1]), int(stated[3]), lines, first[stated.end() :])
            is_right = recounted.startswith(f"@@ -{stated[1]},{stated[2] or 1} +{stated[3]},{stated[4] or 1} @@")
            parts.append(hunk if is_right else recounted)
    return "".join(parts)
