"""The protocol and audit log that travel with a private export."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError
from sqlalchemy import Connection

from reviewbench.domain import limits
from reviewbench.domain.errors import UserError
from reviewbench.domain.fields import Name, Number, explain
from reviewbench.domain.protocol import parse_protocol
from reviewbench.domain.vocabulary import EventKind
from reviewbench.intake.json_text import json_values
from reviewbench.store.amendments import is_frozen, store_protocol, stored_protocol
from reviewbench.store.events import read_events
from reviewbench.store.files import read_text
from reviewbench.store.rows import insert_rows
from reviewbench.store.study import PROTOCOL_FILE
from reviewbench.store.tables import events

AUDIT_LOG_FILE = "audit-log.jsonl"


class LoggedEvent(BaseModel):
    """One line of the exported audit log."""

    at: Number
    kind: EventKind
    actor: Name | None
    after_reveal: bool
    detail: dict[str, Any]


@dataclass
class Provenance:
    protocol_text: str
    events: list[LoggedEvent]


def read_provenance(folder: Path) -> Provenance | None:
    """None unless the folder is a private export."""
    protocol, log = folder / PROTOCOL_FILE, folder / AUDIT_LOG_FILE
    if not (protocol.is_file() and log.is_file()):
        return None
    text = read_text(protocol, limits.PROTOCOL_BYTES)
    parse_protocol(text, str(protocol))
    logged = []
    for line, value in json_values(read_text(log), str(log)):
        try:
            logged.append(LoggedEvent.model_validate(value))
        except ValidationError as error:
            raise UserError(f"{log}, line {line}: {explain(error)}.") from error
    return Provenance(text, logged)


def adopt(connection: Connection, provenance: Provenance, notes: list[str]) -> bool:
    """Continue the exported study, if this one has no runs and no protocol of its own yet."""
    own, exported = stored_protocol(connection), parse_protocol(provenance.protocol_text)
    if is_frozen(connection) or (own != exported and own.stated().keys() - {"raters"}):
        if own != exported:
            notes.append(f"Kept this study's own {PROTOCOL_FILE}, which differs from the export's.")
        return False
    store_protocol(connection, provenance.protocol_text)
    # A study with no runs can take the same export twice.
    logged = {(event.at, event.kind) for event in read_events(connection)}
    new = [event.model_dump() for event in provenance.events if (event.at, event.kind) not in logged]
    insert_rows(connection, events, new)
    caution = " Read its arms before you run them." if exported.arms else ""
    notes.append(f"Took the export's {PROTOCOL_FILE} and audit log.{caution}")
    return True
