"""Whole reviews, anonymized, for scoring on the rubric."""

import re
from collections.abc import Callable

from pydantic import BaseModel
from sqlalchemy import Connection, select

from reviewbench.blinding.arm_names import read_names
from reviewbench.blinding.blinder import blind_texts
from reviewbench.intake.changes.merge_messages import without_numbers
from reviewbench.rating.code.places import Place, places_in_case
from reviewbench.store.derived.current_scores import IS_IN_REVIEW
from reviewbench.store.tables import cases, findings, runs

_FENCED = re.compile(r"(^```.*?^```$)", re.MULTILINE | re.DOTALL)
_DECORATION = re.compile(
    r"\*\*(?=\S)([^*\n]{1,300})(?<=\S)\*\*|^#{1,6} +|<!--[^>]{0,2000}-->|!\[[^\]\n]{0,200}\]\([^)\n]{0,2000}\)",
    re.MULTILINE,
)


class BlindReview(BaseModel):
    """It has no field for an arm or a run."""

    title: str
    prompt: str
    gold_review: str
    review: str


def blind_review(connection: Connection, run_id: int) -> BlindReview:
    """What a run published, in neutral wording, with what it was asked."""
    query = (
        select(*cases.c["id", "title", "context", "gold_review"], cases.c.diff.is_(None), cases.c.key)
        .join(runs)
        .where(runs.c.id == run_id)
    )
    case = connection.execute(query).one()
    published = select(findings).where(findings.c.run_id == run_id, IS_IN_REVIEW)
    rows = connection.execute(published.order_by(findings.c.id)).all()
    asked = without_numbers(case.title or ""), case.context, case.gold_review
    title, prompt, gold_review = blind_texts(connection, case.id, [text or "" for text in asked], plain=False)
    locate = places_in_case(connection, case.key)
    texts = [_with_place(row.text, locate(row.path, row.line, row.end_line, row.side)) for row in rows]
    if is_one_answer := case[4] and len(rows) == 1 and not rows[0].path:
        texts = [_whole(text, read_names(connection).unsign) for text in texts]
    claims = blind_texts(connection, case.id, texts, plain=not is_one_answer)
    return BlindReview(title=title, prompt=prompt, gold_review=gold_review, review="\n\n".join(claims))


def _whole(answer: str, unsign: Callable[[str], str]) -> str:
    """A claim's neutral form drops summaries, tables and fixes. In a whole answer those are what is scored."""
    parts = _FENCED.split(answer.replace("\r\n", "\n"))
    parts[::2] = ["\n\n".join(map(unsign, _DECORATION.sub(r"\1", part).split("\n\n"))) for part in parts[::2]]
    return "".join(parts).strip()


def _with_place(text: str, place: Place | None) -> str:
    if place is None:
        return text
    line = f", line {place.line}" if place.line else ""
    return f"{text}\n\nIn `{place.path.rpartition('/')[2]}`{line}."
