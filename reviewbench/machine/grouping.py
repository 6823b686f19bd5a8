"""Asks which of a case's claims are the same, and which describe its references."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from pydantic import BaseModel, StrictInt
from sqlalchemy import Connection, select

from reviewbench.blinding.blinder import blind_texts
from reviewbench.concerns.editing.model_merges import movable, propose_joins
from reviewbench.concerns.editing.wordings import Wording, case_wordings
from reviewbench.domain.protocol.machine_settings import Task
from reviewbench.domain.vocabulary import Side
from reviewbench.machine.question_prompts import Block
from reviewbench.machine.questions import Answer, Inquiry, Question, with_place
from reviewbench.rating.code.places import Locator, places_in_case
from reviewbench.store.machine_answers import read_answers
from reviewbench.store.tables import cases, references

_SHOWN_CHARACTERS = 1000
_MOST_CLAIMS = 100

_MERGE = """\
Code reviewers made these numbered claims about one change. Group the claims that are the same: they name the same \
code path, the same trigger and the same consequence, so that one check of the code would settle them all. Claims \
that only concern the same code, or that contradict each other, are not the same. When in doubt, keep them apart. \
Leave out each claim that has no match, and put none in two groups."""
_MERGE_FORM = '{"groups": [[CLAIM NUMBER, CLAIM NUMBER, ...], ...]}'

_REFERENCES = """\
The numbered references are known defects of one code change. The numbered claims are what code reviewers said of it. \
List each pair in which the claim describes the reference's defect, with the same cause and consequence. Pointing at \
the same code is not enough. The list may be empty."""
_REFERENCES_FORM = '{"matches": [{"reference": REFERENCE NUMBER, "claim": CLAIM NUMBER}, ...]}'

Names = list[list[str]]
"""For each numbered claim, the names of the findings that make it."""


class _Groups(BaseModel):
    groups: list[list[StrictInt]]


class _Match(BaseModel):
    reference: StrictInt
    claim: StrictInt


class _Matches(BaseModel):
    matches: list[_Match]


def merge_questions(inquiry: Inquiry, connection: Connection, case_id: int) -> Iterator[Question]:
    wordings = list(case_wordings(connection, case_id).values())
    earlier = read_answers(connection, Task.MERGE, model=inquiry.model.model, case_id=case_id)
    seen = {name for row in earlier for name in row.answer["findings"]}
    free = movable(connection, case_id, wordings)
    for page in _pages(inquiry, wordings):
        could_merge = len({wording.first.concern_id for wording in page}) > 1
        if could_merge and any(wording.first.key in free and _is_new(wording, seen) for wording in page):
            yield Question(
                Task.MERGE,
                case_id,
                partial(inquiry.compose, _MERGE, _claims(page, _locator(connection, case_id)), _MERGE_FORM),
                partial(_read_groups, _names(page)),
                act=lambda writing, answer: propose_joins(writing, case_id, answer["groups"]),
            )


def reference_questions(inquiry: Inquiry, connection: Connection, case_id: int) -> Iterator[Question]:
    query = select(references).join(cases).where(cases.c.id == case_id, cases.c.needs_matching)
    known = connection.execute(query.order_by(references.c.name)).all()
    if not known:
        return
    names = [row.name for row in known]
    earlier = read_answers(connection, Task.REFERENCES, model=inquiry.model.model, case_id=case_id)
    seen = {name for row in earlier if row.answer["matches"].keys() >= set(names) for name in row.answer["findings"]}
    locate = _locator(connection, case_id)
    texts = blind_texts(connection, case_id, [row.text for row in known], plain=False)
    shown = [
        (f"reference-{number}", with_place(text, locate(row.path, row.line, row.end_line, Side.RIGHT)))
        for number, (row, text) in enumerate(zip(known, texts, strict=True), 1)
    ]
    for page in _pages(inquiry, list(case_wordings(connection, case_id).values())):
        if any(_is_new(wording, seen) for wording in page):
            yield Question(
                Task.REFERENCES,
                case_id,
                partial(inquiry.compose, _REFERENCES, [*shown, *_claims(page, locate)], _REFERENCES_FORM),
                partial(_read_matches, _names(page), names),
                act=lambda _, answer: len({name for found in answer["matches"].values() for name in found}),
            )


def _pages(inquiry: Inquiry, wordings: list[Wording]) -> Iterator[list[Wording]]:
    """Neighbours share a page. A digest orders the rest, so that the order says nothing of arms."""
    page: list[Wording] = []
    size = 0
    for wording in sorted(wordings, key=lambda each: (each.first.path or "", each.first.line or 0, each.first.wording)):
        length = min(len(wording.first.neutral_text), _SHOWN_CHARACTERS)
        if len(page) == _MOST_CLAIMS or size + length > inquiry.settings.request_characters:
            yield page
            page, size = [], 0
        page.append(wording)
        size += length
    yield page


def _is_new(wording: Wording, seen: set[str]) -> bool:
    return seen.isdisjoint(row.name for row in wording.findings)


def _locator(connection: Connection, case_id: int) -> Locator:
    return places_in_case(connection, connection.execute(select(cases.c.key).filter_by(id=case_id)).scalar_one())


def _claims(page: list[Wording], locate: Locator) -> list[Block]:
    rows = [wording.first for wording in page]
    texts = [with_place(r.neutral_text[:_SHOWN_CHARACTERS], locate(r.path, r.line, r.end_line, r.side)) for r in rows]
    return [(f"claim-{number}", text) for number, text in enumerate(texts, 1)]


def _names(page: list[Wording]) -> Names:
    return [sorted(row.name for row in wording.findings) for wording in page]


def _read_groups(claims: Names, reply: Any) -> Answer:
    groups = _Groups.model_validate(reply).groups
    numbers = [number for group in groups for number in group]
    _check_numbers(numbers, len(claims), "claim")
    if len(set(numbers)) < len(numbers):
        raise ValueError("the reply lists a claim twice")
    named = [[name for number in group for name in claims[number - 1]] for group in groups if len(group) > 1]
    return {"findings": [name for names in claims for name in names], "groups": named}


def _read_matches(claims: Names, reference_names: list[str], reply: Any) -> Answer:
    pairs = sorted({(match.reference, match.claim) for match in _Matches.model_validate(reply).matches})
    _check_numbers([reference for reference, _ in pairs], len(reference_names), "reference")
    _check_numbers([claim for _, claim in pairs], len(claims), "claim")
    matches: dict[str, list[str]] = {name: [] for name in reference_names}
    for reference, claim in pairs:
        matches[reference_names[reference - 1]] += claims[claim - 1]
    return {"findings": [name for names in claims for name in names], "matches": matches}


def _check_numbers(numbers: Sequence[int], total: int, noun: str) -> None:
    if not all(1 <= number <= total for number in numbers):
        raise ValueError(f"the reply names a {noun} that it was not shown")
