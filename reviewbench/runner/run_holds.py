"""Runs in progress. A hold keeps other runners off a run, and outlives a kill with what the attempt had spent."""

import os
import secrets
import socket
import time
from collections.abc import Iterable
from typing import Any

from sqlalchemy import Connection, bindparam, select

from reviewbench.domain.records import Run
from reviewbench.runner.attempt import Attempt, Slot
from reviewbench.runner.processes import birth_of, clear_away, is_running
from reviewbench.store.engine.bulk_rows import AnyRow
from reviewbench.store.tables import run_holds
from reviewbench.support.failures import Failure, Stop

LEASE_SECONDS = 60
"""How long a runner on another machine may be silent before its runs are taken over."""

INTERRUPTION = Failure(Stop.INTERRUPTED, "the runner was interrupted")

_IS_THE_SLOT = (
    (run_holds.c.case_id == bindparam("held_case"))
    & (run_holds.c.arm == bindparam("held_arm"))
    & (run_holds.c.repetition == bindparam("held_repetition"))
    & (run_holds.c.runner == bindparam("holder"))
)
_RENEW = run_holds.update().where(_IS_THE_SLOT)
_RELEASE = run_holds.delete().where(_IS_THE_SLOT)


class Holds:
    def __init__(self) -> None:
        self.runner = secrets.token_hex(8)
        self._process = {"host": socket.gethostname(), "pid": os.getpid(), "birth": birth_of(os.getpid())}

    def of_others(self, connection: Connection) -> dict[Slot, AnyRow]:
        rows = connection.execute(select(run_holds).where(run_holds.c.runner != self.runner))
        return {_slot(row): row for row in rows}

    def own(self, connection: Connection) -> set[Slot]:
        query = select(*run_holds.c["case_id", "arm", "repetition"]).where(run_holds.c.runner == self.runner)
        return {_slot(row) for row in connection.execute(query)}

    def take(self, connection: Connection, attempts: list[Attempt]) -> None:
        rows = [
            a.slot._asdict() | {"runner": self.runner, "started_at": time.time()} | self._state(a) for a in attempts
        ]
        if rows:
            connection.execute(run_holds.insert(), rows)

    def renew(self, connection: Connection, attempts: Iterable[Attempt]) -> None:
        if rows := [_key(attempt.slot, self.runner) | self._state(attempt) for attempt in attempts]:
            connection.execute(_RENEW, rows)

    def release(self, connection: Connection, slots: Iterable[Slot]) -> None:
        if rows := [_key(slot, self.runner) for slot in slots]:
            connection.execute(_RELEASE, rows)

    def _state(self, attempt: Attempt) -> dict[str, Any]:
        run = attempt.record(INTERRUPTION)
        if not attempt.has_begun:
            # By the time that anyone reads this, it will have.
            run = run.model_copy(update={"cost_usd": None, "cost_basis": None, "price_basis": None})
        progress = {"run": run.model_dump(mode="json"), "leftovers": dict(attempt.leftovers), **self._process}
        return {"expires_at": time.time() + LEASE_SECONDS, "progress": progress}


def is_abandoned(hold: AnyRow) -> bool:
    """On this machine the process itself can be looked for, so a killed runner's runs are free at once."""
    if _is_local(hold):
        return not is_running(hold.progress["pid"], hold.progress["birth"])
    return bool(hold.expires_at < time.time())


def recover(connection: Connection, hold: AnyRow) -> Run:
    """Free an abandoned run, and return its interrupted attempt."""
    if _is_local(hold):
        clear_away(hold.progress["leftovers"])
    connection.execute(_RELEASE, _key(_slot(hold), hold.runner))
    return Run.model_validate(hold.progress["run"])


def _is_local(hold: AnyRow) -> bool:
    return bool(hold.progress["host"] == socket.gethostname())


def _slot(row: AnyRow) -> Slot:
    return Slot(row.case_id, row.arm, row.repetition)


def _key(slot: Slot, runner: str) -> dict[str, Any]:
    return {"held_case": slot.case_id, "held_arm": slot.arm, "held_repetition": slot.repetition, "holder": runner}
