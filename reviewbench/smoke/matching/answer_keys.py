"""The fields that an answer states, and whether they agree with an answer key."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from reviewbench.smoke.matching.phrase_search import Synonyms, fold_phrase

_OBJECT_START = re.compile(r'\{\s*"')
_MOST_OBJECTS = 200
_DEEPEST = 20
_LABELLED_LINE = re.compile(r"^[ \t>#|*+-]{0,20}(?:\d{1,3}[.)] )?([^:|\n]{1,100})[:|]([^|\n]+)", re.MULTILINE)
_NUMBER = re.compile(r"-?(?:\d{1,3}(?:,\d{3})+|0|[1-9]\d*)(?:\.\d+)?")
_SAME_MEANING = {"yes": "true", "no": "false", "none": "null"}
_DECODER = json.JSONDecoder(strict=False)


class AnswerKey:
    def __init__(self, key: dict[str, Any], synonyms: Synonyms) -> None:
        self.fields = dict(_flattened(key))
        self._accepted = {
            name: [set(map(_canonical, synonyms.wordings(_text(item)))) for item in _items(value)]
            for name, value in self.fields.items()
        }

    def wrong(self, answer: str) -> list[str]:
        """The fields that are missing from the answer, or differ."""
        stated = _stated(answer) if self.fields else {}
        return [
            name for name in self.fields if _label(name) not in stated or not self._agrees(name, stated[_label(name)])
        ]

    def _agrees(self, name: str, given: Any) -> bool:
        """A list needs the same items, in any order."""
        if isinstance(self.fields[name], list) and isinstance(given, str):
            given = re.split(r"[,;]\s", given)
        values = {_canonical(fold_phrase(_text(item))) for item in _items(given)}
        accepted = self._accepted[name]
        return all(values & wordings for wordings in accepted) and values <= set().union(*accepted)


def _stated(answer: str) -> dict[str, Any]:
    """From `Name: value` lines, table rows and JSON objects. JSON wins, and then the last word on a field."""
    stated: dict[str, Any] = {_label(label): value.strip(" \t\r*_") for label, value in _LABELLED_LINE.findall(answer)}
    end = 0
    for _ in range(_MOST_OBJECTS):
        if not (start := _OBJECT_START.search(answer, end)):
            break
        try:
            document, end = _DECODER.raw_decode(answer, start.start())
            stated |= {_label(name): value for name, value in _flattened(document)}
        except (ValueError, RecursionError):
            end = start.end()
    return stated


def _flattened(document: dict[str, Any], path: tuple[str, ...] = ()) -> Iterator[tuple[str, Any]]:
    for name, value in document.items():
        if value and isinstance(value, dict) and len(path) < _DEEPEST:
            yield from _flattened(value, (*path, name))
        else:
            yield ".".join((*path, name)), value


def _items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _label(name: str) -> str:
    """`governing_law`, `governingLaw` and `**Governing law**` are one field."""
    return re.sub(r"[\W_]", "", name.casefold())


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, sort_keys=True)


def _canonical(folded: str) -> str | Decimal:
    return Decimal(folded.replace(",", "")) if _NUMBER.fullmatch(folded) else _SAME_MEANING.get(folded, folded)
