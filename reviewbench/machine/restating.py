"""Asks for each claim in one house style, which hides an arm's habits of phrase."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

from pydantic import BaseModel
from sqlalchemy import Connection

from reviewbench.blinding.neutral_wording import NO_CLAIM, neutral_text
from reviewbench.concerns.editing.restatement import awaiting_restatement, count_unrestated_cases, restate_case
from reviewbench.domain.fields import Text
from reviewbench.domain.protocol.machine_settings import Task
from reviewbench.machine.questions import Answer, Inquiry, Question
from reviewbench.store.machine_answers import read_answers

_TASK = """\
Restate a code reviewer's claim in a house style, so that nobody could tell who wrote it. In plain sentences in the \
present tense, say what is wrong, then what triggers it, then what follows, as far as the claim says so. Keep every \
assertion, condition, negation, number and name from the code, and keep the claim's language and its degree of \
certainty. Add nothing, and do not correct the claim, even if it is false. Leave out greetings, praise, severity and \
the first person. Give advice only if the claim consists of it. Put code in backticks, and keep [name] and [link]."""
_PLACEHOLDER = "YOUR RESTATEMENT"
_FORM = f'{{"restatement": "{_PLACEHOLDER}"}}'


class Restated(NamedTuple):
    findings: int = 0
    cases_left: int = 0


class _Restatement(BaseModel):
    restatement: Text


def restatement_questions(inquiry: Inquiry, connection: Connection, case_id: int) -> Iterator[Question]:
    """One for each wording, so that no claim can borrow from another."""
    answered = _restatements(inquiry, connection, case_id)
    waiting = {row.wording: row for row in awaiting_restatement(connection, case_id)}
    for wording in sorted(waiting.keys() - answered.keys()):
        prompt = partial(inquiry.compose, _TASK, [("claim", waiting[wording].neutral_text)], _FORM)
        yield Question(Task.RESTATE, case_id, prompt, partial(_read, wording), finding_id=waiting[wording].id)


def apply_restatements(inquiry: Inquiry) -> Restated:
    """Restate each case whose claims are all answered by now."""
    if Task.RESTATE not in inquiry.settings.tasks:
        return Restated()
    changed = 0
    for case_id in inquiry.case_ids():
        with inquiry.store.read() as connection:
            answered = _restatements(inquiry, connection, case_id)
            is_due = bool(answered and awaiting_restatement(connection, case_id))
        if is_due:
            with inquiry.store.write() as connection:
                changed += restate_case(connection, case_id, answered)
    with inquiry.store.read() as connection:
        return Restated(changed, count_unrestated_cases(connection))


def _restatements(inquiry: Inquiry, connection: Connection, case_id: int) -> dict[str, str]:
    rows = read_answers(connection, Task.RESTATE, model=inquiry.model.model, case_id=case_id)
    return {row.answer["wording"]: row.answer["text"] for row in rows}


def _read(wording: str, reply: Any) -> Answer:
    text = _Restatement.model_validate(reply).restatement
    if _PLACEHOLDER in text.upper() or neutral_text(text) == NO_CLAIM:
        raise ValueError("the restatement makes no claim")
    return {"wording": wording, "text": text}
