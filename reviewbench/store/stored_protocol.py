"""The protocol as the database holds it."""

from sqlalchemy import Connection, select

from reviewbench.domain.protocol.study_toml import Protocol, parse_protocol
from reviewbench.store.tables import study

_STORED_TEXT = select(study.c.protocol)


def stored_text(connection: Connection) -> str:
    text: str = connection.execute(_STORED_TEXT).scalar_one()
    return text


def stored_protocol(connection: Connection) -> Protocol:
    """The last valid study.toml. Raters work from it, so a half-edited file cannot cost a rating."""
    return parse_protocol(stored_text(connection))
