"""What there is to ask a model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection, select

from reviewbench.domain.protocol.arm_settings import ModelArm
from reviewbench.domain.protocol.machine_settings import MachineSettings, Task
from reviewbench.machine.question_prompts import Block, compose
from reviewbench.rating.code.places import Place
from reviewbench.runner.briefing.withholding import Withholding
from reviewbench.store.derived.current_state import count_new_findings
from reviewbench.store.study_store import Store
from reviewbench.store.tables import cases
from reviewbench.support.errors import UserError

Answer = dict[str, Any]


@dataclass(frozen=True)
class Question:
    task: Task
    case_id: int
    prompt: Callable[[], str]
    """Made when it is needed, because a study's prompts together may not fit in memory."""
    read: Callable[[Any], Answer]
    """From the reply's JSON to what is stored. Raises ValueError if that is no answer."""
    finding_id: int | None = None
    run_id: int | None = None
    act: Callable[[Connection, Answer], int] | None = None
    """Runs in the transaction that stores the answer, and returns how many findings it affected."""


@dataclass
class Inquiry:
    """One model, and the questions that it has yet to answer."""

    store: Store
    settings: MachineSettings
    model: ModelArm
    withholding: Withholding
    questions: list[Question] = field(default_factory=list)

    def compose(self, task: str, blocks: Sequence[Block], form: str) -> str:
        """What the protocol keeps from arms may be secret, so it is kept from this model too."""
        return compose(task, [(name, self.withholding.text(text)) for name, text in blocks], form)

    def case_ids(self) -> list[int]:
        """In the order in which people rate, so that work which stops early covers a fair sample."""
        with self.store.read() as connection:
            return list(connection.scalars(select(cases.c.id).order_by(cases.c.position)))


def open_inquiry(store: Store, role: str) -> Inquiry:
    """`role` is assistant or judge."""
    protocol = store.protocol
    if protocol.machine is None or (model := getattr(protocol.machine, role)) is None:
        raise UserError(f"No model is set up for this. Add [machine.{role}] to study.toml, with a kind and a model.")
    with store.read() as connection:
        has_new_findings = count_new_findings(connection)
    if has_new_findings:
        raise UserError(f"Some findings have no neutral wording yet. First run: reviewbench dedup {store.folder}")
    withholding = Withholding(protocol.collection.withhold_paths, protocol.collection.withhold_patterns)
    return Inquiry(store, protocol.machine, model, withholding)


def with_place(text: str, place: Place | None) -> str:
    if place is None:
        return text
    lines = f", line {place.line}" if place.line else ""
    lines += f" to {place.end_line}" if place.end_line else ""
    return f"In {place.path}{lines}{', before the change' if place.on_base else ''}:\n{text}"
