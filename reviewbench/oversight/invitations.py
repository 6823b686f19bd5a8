"""Makes and revokes personal links."""

import secrets
import time
from urllib.parse import urlsplit

from pydantic import TypeAdapter, ValidationError
from sqlalchemy import Connection, select

from reviewbench.domain.fields import Name
from reviewbench.domain.vocabulary import EventKind, Role
from reviewbench.rating.sign_in import DAY, HAS_WORKING_LINK, token_hash
from reviewbench.store import tables
from reviewbench.store.engine.bulk_rows import insert_rows
from reviewbench.store.events import log_event
from reviewbench.store.person_names import person_ids, spelled_as_stored
from reviewbench.store.study_store import Store
from reviewbench.store.tables import links, people
from reviewbench.support import limits
from reviewbench.support.errors import UserError, suggest

DEFAULT_ADDRESS = "http://127.0.0.1:8501"


def invite(
    store: Store, name: str, role: Role = Role.RATER, *, days: float = limits.LINK_DAYS, actor: str | None = None
) -> str:
    """A new personal link, which replaces that person's earlier one. Only its token's hash is stored."""
    try:
        name = TypeAdapter(Name).validate_python(name)
    except ValidationError as error:
        raise UserError(f"A name is one line of 1 to {limits.NAME_CHARACTERS} characters.") from error
    if not isinstance(days, int | float) or not 0 < days <= limits.MOST_LINK_DAYS:
        raise UserError(f"days is {days!r}, and must be a number above 0 and at most {limits.MOST_LINK_DAYS:,}.")
    token, now = secrets.token_urlsafe(32), time.time()
    with store.write(changes_results=False) as connection:
        person_id = person_ids(connection, [name])[name]
        leading = select(links.c.id).where(links.c.person_id == person_id, links.c.role == Role.LEAD, HAS_WORKING_LINK)
        if role != Role.LEAD and connection.scalar(leading):
            raise UserError(
                f"{name} is a lead. Invite them as a lead again, or revoke their link to make them a rater."
            )
        _revoke_links(connection, person_id)
        link = {"token_hash": token_hash(token), "role": role, "created_at": now, "expires_at": now + days * DAY}
        insert_rows(connection, links, [{"person_id": person_id, **link}])
        log_event(connection, EventKind.INVITE, actor, person=name, role=role)
        return f"{connection.scalar(select(tables.study.c.address)) or DEFAULT_ADDRESS}/join/{token}"


def revoke(store: Store, name: str, *, actor: str | None = None) -> None:
    """End a person's access and return their cards to the queue. Their ratings stay."""
    with store.write(changes_results=False) as connection:
        invited = {row.name: row for row in connection.execute(select(people).join(links))}
        if (spelled := spelled_as_stored(name, invited)) is None:
            raise UserError(f"Nobody called '{name}' has been invited to this study.{suggest(name, invited)}")
        person = invited[spelled]
        _revoke_links(connection, person.id)
        for holds in (tables.card_holds, tables.matching_holds):
            connection.execute(holds.delete().where(holds.c.person_id == person.id))
        log_event(connection, EventKind.REVOKE, actor, person=person.name)


def remember_address(store: Store, address: str) -> None:
    """Later links will point here."""
    parts = urlsplit(address)
    if parts.scheme not in ("http", "https") or not parts.netloc or parts.path.strip("/") or parts.query:
        raise UserError(f"'{address}' is not a server's address. Give one with no path, like https://rate.example.com.")
    with store.write(changes_results=False) as connection:
        connection.execute(tables.study.update().values(address=f"{parts.scheme}://{parts.netloc}"))


def _revoke_links(connection: Connection, person_id: int) -> None:
    working = links.update().where(links.c.person_id == person_id, links.c.revoked_at.is_(None))
    connection.execute(working.values(revoked_at=time.time()))
