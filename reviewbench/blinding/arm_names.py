"""Every name that any arm of a study has gone by."""

import tomllib
from functools import lru_cache

from sqlalchemy import Connection, select

from reviewbench.blinding.name_masking import Names, names_for
from reviewbench.domain.protocol.protocol_upgrade import upgraded_protocol
from reviewbench.domain.protocol.study_toml import parse_protocol
from reviewbench.domain.vocabulary import EventKind
from reviewbench.store.events import read_events
from reviewbench.store.stored_protocol import stored_text
from reviewbench.store.tables import runs
from reviewbench.support.errors import UserError

_OF_RUNS = select(runs.c.arm, runs.c.model, runs.c.provider).distinct()


def read_names(connection: Connection) -> Names:
    """An arm's findings outlive its place in study.toml, so earlier versions of that count too."""
    earlier = read_events(connection, EventKind.PROTOCOL_FROZEN, EventKind.AMENDMENT)
    protocols = {stored_text(connection), *(event.detail.get("text", "") for event in earlier)}
    words = {word for text in protocols for word in _names_in(text)}
    for row in connection.execute(_OF_RUNS):
        words.update(filter(None, row))
    return names_for(frozenset(words))


@lru_cache(maxsize=256)
def _names_in(protocol: str) -> list[str]:
    try:
        arms = parse_protocol(upgraded_protocol(protocol)).arms
    except UserError:
        return _names_as_written(protocol)
    return [word for name, arm in arms.items() for word in (name, *arm.identifying_words())]


def _names_as_written(protocol: str) -> list[str]:
    """For a text that an earlier release accepted, and this one would not."""
    words = []
    for name, arm in tomllib.loads(protocol).get("arms", {}).items():
        words += [name, arm.get("model"), *arm.get("known_as", ()), *arm.get("logins", ())]
    return list(filter(None, words))
