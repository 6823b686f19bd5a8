"""The protocol's history: hashed at the first run, and amended in the open after that."""

from sqlalchemy import Connection

from reviewbench.domain.protocol.study_toml import Protocol, parse_protocol
from reviewbench.domain.protocol.written_keys import refuse_keys_in_comments, refuse_written_keys
from reviewbench.domain.vocabulary import EventKind
from reviewbench.store.derived.case_order import reorder_cases
from reviewbench.store.derived.standings import settle_cases
from reviewbench.store.events import log_event, read_events
from reviewbench.store.stored_protocol import stored_protocol, stored_text
from reviewbench.store.tables import study
from reviewbench.support.errors import UserError


def is_frozen(connection: Connection) -> bool:
    return bool(read_events(connection, EventKind.PROTOCOL_FROZEN))


def freeze_protocol(connection: Connection) -> None:
    if not is_frozen(connection):
        text = stored_text(connection)
        log_event(connection, EventKind.PROTOCOL_FROZEN, hash=parse_protocol(text).hash(), text=text)


def store_protocol(connection: Connection, text: str) -> None:
    before, after = stored_protocol(connection), parse_protocol(text)
    _refuse_keys(text, after)
    connection.execute(study.update().values(protocol=text))
    old, new = before.stated(), after.stated()
    changed = sorted(key for key in old.keys() | new.keys() if old.get(key) != new.get(key))
    if changed and is_frozen(connection):
        log_event(connection, EventKind.AMENDMENT, hash=after.hash(), text=text, changed=changed)
    if "raters" in changed:
        settle_cases(connection, after.raters, None)
    if "seed" in changed:
        reorder_cases(connection, after.seed)


def _refuse_keys(text: str, protocol: Protocol) -> None:
    refuse_keys_in_comments(text)
    for name, arm in protocol.arms.items():
        refuse_written_keys(f"arms.{name}", arm)
    for name in ("assistant", "judge"):
        if model := getattr(protocol.machine, name, None):
            refuse_written_keys(f"machine.{name}", model)


def give_reason(connection: Connection, reason: str) -> list[str]:
    """Attach a reason to the newest amendment, and return the keys that it changed."""
    amendments = read_events(connection, EventKind.AMENDMENT)
    if not amendments:
        raise UserError("study.toml has not changed since the first run. Edit it first, then give the reason.")
    if not reason.strip():
        raise UserError("The reason is empty.")
    log_event(connection, EventKind.AMENDMENT_REASON, hash=amendments[-1].detail["hash"], reason=reason.strip())
    return list(amendments[-1].detail["changed"])
