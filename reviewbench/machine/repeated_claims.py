"""Asks which of a case's new claims repeat one that people have already judged."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import product
from typing import Any

from pydantic import BaseModel, StrictInt
from sqlalchemy import Connection

from reviewbench.concerns.proposing.similarity import ComparedClaim
from reviewbench.domain.protocol.machine_settings import Task
from reviewbench.machine.question_prompts import Block
from reviewbench.machine.questions import Answer, Inquiry, Question

_SHOWN_CHARACTERS = 500

_TASK = """\
Code reviewers made these claims about one change. Some are known from earlier reviews, and the others are new. For \
each new claim that repeats a known one, give the pair. It repeats it if it names the same code path, the same trigger \
and the same consequence. Concerning the same code is not enough. When in doubt, leave it out. The list may be empty."""
_FORM = '{"repeats": [{"new": NEW CLAIM NUMBER, "known": KNOWN CLAIM NUMBER}, ...]}'

Page = list[tuple[int, str]]
"""Each claim's position, and its text."""


class _Repeat(BaseModel):
    new: StrictInt
    known: StrictInt


class _Repeats(BaseModel):
    repeats: list[_Repeat]


def repeat_questions(
    inquiry: Inquiry,
    case_id: int,
    new: Sequence[ComparedClaim],
    known: Sequence[ComparedClaim],
    on_repeat: Callable[[int, int], None],
) -> Iterator[Question]:
    """`on_repeat` is given the positions of each pair. The model is told no verdict."""
    room = inquiry.settings.request_characters // 2
    for new_page, known_page in product(_pages(new, room), _pages(known, room)):
        yield Question(
            Task.MERGE,
            case_id,
            partial(inquiry.compose, _TASK, _blocks("known", known_page) + _blocks("new", new_page), _FORM),
            partial(_read, new_page, known_page),
            act=partial(_act, on_repeat),
        )


def _pages(claims: Sequence[ComparedClaim], room: int) -> list[Page]:
    """In order of place and words, which says nothing of arms or verdicts."""
    pages: list[Page] = []
    size = room
    for position, text in sorted(enumerate(map(_shown, claims)), key=lambda each: each[1]):
        if size + len(text) > room:
            pages.append([])
            size = 0
        pages[-1].append((position, text))
        size += len(text)
    return pages


def _shown(claim: ComparedClaim) -> str:
    line = f", line {claim.line}" if claim.line else ""
    return (f"In {claim.path}{line}:\n{claim.text}" if claim.path else claim.text)[:_SHOWN_CHARACTERS]


def _blocks(kind: str, page: Page) -> list[Block]:
    return [(f"{kind}-{number}", text) for number, (_, text) in enumerate(page, 1)]


def _read(new: Page, known: Page, reply: Any) -> Answer:
    pairs = {each.new: each.known for each in _Repeats.model_validate(reply).repeats}
    if not all(1 <= one <= len(new) and 1 <= other <= len(known) for one, other in pairs.items()):
        raise ValueError("the reply names a claim that it was not shown")
    return {"repeats": [(new[one - 1][0], known[other - 1][0]) for one, other in pairs.items()]}


def _act(on_repeat: Callable[[int, int], None], _: Connection, answer: Answer) -> int:
    for new, known in answer["repeats"]:
        on_repeat(new, known)
    return len(answer["repeats"])
