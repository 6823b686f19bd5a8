"""Who a personal link belongs to, and in what role."""

import time
from dataclasses import dataclass
from hashlib import sha256

from sqlalchemy import Connection, bindparam, select

from reviewbench.domain.vocabulary import Role
from reviewbench.store.study_store import Store
from reviewbench.store.tables import links, people

DAY = 24 * 60 * 60

HAS_WORKING_LINK = links.c.revoked_at.is_(None) & (links.c.expires_at > bindparam("now", callable_=lambda: time.time()))
_BY_TOKEN = (
    select(people.c.id, people.c.name, links.c.role)
    .join(links)
    .where(links.c.token_hash == bindparam("token_hash"), HAS_WORKING_LINK)
)


@dataclass(frozen=True)
class Person:
    id: int
    name: str
    role: Role


def authenticate(store: Store, token: str | None) -> Person | None:
    if not token:
        return None
    with store.read() as connection:
        return person_with_link(connection, token)


def person_with_link(connection: Connection, token: str) -> Person | None:
    row = connection.execute(_BY_TOKEN, {"token_hash": token_hash(token)}).first()
    return Person(row.id, row.name, Role(row.role)) if row else None


def token_hash(token: str) -> str:
    return sha256(token.encode(errors="replace")).hexdigest()
