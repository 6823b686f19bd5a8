"""What the loaders of each table share."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection, select

from reviewbench.domain.fields import as_it_looks
from reviewbench.domain.protocol.study_toml import Protocol
from reviewbench.domain.records import Match, Rating
from reviewbench.domain.vocabulary import EventKind
from reviewbench.store.engine.bulk_rows import AnyRow, rows_where_in
from reviewbench.store.events import log_event
from reviewbench.store.tables import findings
from reviewbench.support.errors import UserError
from reviewbench.support.writing.phrases import excerpt

RunKey = tuple[int, str, int]
"""Case id, arm and repetition."""
CaseName = tuple[int, str]
"""A case's id, and a name within that case."""


@dataclass
class Loading:
    connection: Connection
    protocol: Protocol
    actor: str | None
    case_ids: dict[str, int] = field(default_factory=dict)
    new_cases: set[str] = field(default_factory=set)
    touched: set[int] = field(default_factory=set)
    """Cases whose derived columns must be settled."""
    added: Counter[str] = field(default_factory=Counter)
    """How many records of each kind were new or changed."""
    from_a_study: bool = False
    """The records were another study's. It may hold names that look alike, and they stay as they were."""
    amended: set[int | None] = field(default_factory=set)
    """The imports whose rows this one changed. None stands for what no import brought, such as the protocol."""
    _event_id: int | None = None

    def log(self) -> int:
        """The event to which this import's history belongs. An import of nothing new never asks for it."""
        self._event_id = self._event_id or log_event(self.connection, EventKind.IMPORT, self.actor)
        return self._event_id

    def findings_named_by(self, records: list[Match] | list[Rating]) -> dict[str, AnyRow]:
        query = select(*findings.c["name", "id", "case_id", "confirmed", "retired"])
        names = {record.finding for record in records}
        found = {row.name: row for row in rows_where_in(self.connection, query, findings.c.name, names)}
        for record in records:
            if record.finding not in found:
                raise UserError(f"{record.source}: there is no finding '{record.finding}' in this study or import.")
        return found


def refuse_lookalikes(noun: str, known: Iterable[str], new: Mapping[str, str]) -> None:
    """Stop at a new name that differs from another only in how it is typed. `new` gives where each was read."""
    spellings = {as_it_looks(name): name for name in known}
    for name, source in new.items():
        other = spellings.setdefault(as_it_looks(name), name)
        if other != name:
            raise UserError(
                f"{source}: the {noun} '{name}' differs from '{other}' only in letter case, spacing or the encoding "
                "of a letter. Spell it one way."
            )


def refuse_lookalikes_in_a_case(noun: str, known: Iterable[CaseName], new: Mapping[CaseName, str]) -> None:
    """For the ids that are unique only within their case."""
    known_in: dict[int, list[str]] = defaultdict(list)
    new_in: dict[int, dict[str, str]] = defaultdict(dict)
    for case_id, name in known:
        known_in[case_id].append(name)
    for (case_id, name), source in new.items():
        new_in[case_id][name] = source
    for case_id, names in new_in.items():
        refuse_lookalikes(noun, known_in[case_id], names)


def same_value(left: object, right: object) -> bool:
    """Equal, but for the spacing and line endings that saving a file again may change."""
    return left == right or (isinstance(left, str) and isinstance(right, str) and left.split() == right.split())


def refuse_changes(what: str, source: str, held: Mapping[str, Any], given: Mapping[str, Any], advice: str = "") -> None:
    """Stop if a row contradicts what an earlier row or import said of the same thing."""
    for name, value in given.items():
        if not same_value(held[name], value):
            before, after = ("empty" if item is None else f"'{excerpt(item)}'" for item in (held[name], value))
            raise UserError(
                f"{source}: {what} is already recorded with {name} {before}, and here it is {after}. {advice}".strip()
            )
