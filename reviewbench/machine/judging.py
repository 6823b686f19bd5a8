"""Asks a model for the verdicts and rubric scores that raters give, on what raters see."""

import json
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from typing import Annotated, Any

from pydantic import BaseModel, StrictInt, field_validator
from sqlalchemy import Connection, select

from reviewbench.domain.fields import AnyCase, Text
from reviewbench.domain.protocol.machine_settings import Task
from reviewbench.domain.protocol.rubric_settings import Rubric
from reviewbench.domain.vocabulary import CLAIM_VERDICTS, Round, Verdict
from reviewbench.machine.excerpts import Excerpts
from reviewbench.machine.question_prompts import Block
from reviewbench.machine.questions import Answer, Inquiry, Question, open_inquiry, with_place
from reviewbench.rating.cards.card import Card, Dealt, make_cards
from reviewbench.rating.cards.tickets import Tickets
from reviewbench.rating.code.case_code import load_case_code
from reviewbench.rating.code.case_overview import CaseRequest, case_overview
from reviewbench.rating.rubric.whole_reviews import blind_review
from reviewbench.store.derived.current_scores import questions_asked, review_bases
from reviewbench.store.machine_answers import read_answers
from reviewbench.store.study_store import Store
from reviewbench.store.tables import cases, concerns, findings
from reviewbench.support.errors import UserError
from reviewbench.support.hashing import digest

_NOBODY = 0
_DOCUMENTS = ("title", "context", "contract", "policy", "prior_comments")

_VERDICT = """\
A code reviewer made a claim about a change. Check the claim against the code, and give one verdict:
- supported: the code shows that the claim is true;
- unsupported: the claim is false, or the code gives no ground for it;
- unresolved: what is here does not let you tell, or the text claims nothing.
A claim's confidence is no evidence. Each line of the diff begins with its old and new line numbers."""
_VERDICT_FORM = '{"evidence": "WHAT YOU CHECKED, IN A FEW SENTENCES", "verdict": "ONE OF THE THREE WORDS"}'

_SCORES = """\
Score a whole review on each criterion below, with a whole number from 1 (worst) to {scale} (best). The request is \
what the reviewer was asked. A gold review, if there is one, shows what a good answer holds."""
_NO_REVIEW = "(The reviewer reported nothing.)"

Material = Callable[[str], tuple[list[Block], Excerpts]]


class _Judgment(BaseModel):
    verdict: Annotated[Verdict, AnyCase]
    evidence: Text = ""

    @field_validator("verdict")
    @classmethod
    def _is_on_a_claim(cls, verdict: Verdict) -> Verdict:
        """Only people take a card out of the figures, and the audit compares these three labels."""
        if verdict not in CLAIM_VERDICTS:
            raise ValueError("it is not one of the three words")
        return verdict


class _Scores(BaseModel):
    scores: dict[str, StrictInt]


def plan_judging(store: Store) -> Inquiry:
    inquiry, protocol = open_inquiry(store, "judge"), store.protocol
    guidelines = protocol.rating.guidelines.strip()
    task = f"{_VERDICT}\n\nThe study's guidelines for raters:\n{guidelines}" if guidelines else _VERDICT
    material = lru_cache(maxsize=1)(partial(_material, inquiry))
    for case_id in inquiry.case_ids():
        with store.read() as connection:
            inquiry.questions += _card_questions(inquiry, connection, case_id, task, material)
            if protocol.rubric:
                inquiry.questions += _rubric_questions(inquiry, connection, case_id, protocol.rubric, material)
    return inquiry


def _card_questions(
    inquiry: Inquiry, connection: Connection, case_id: int, task: str, material: Material
) -> Iterator[Question]:
    earlier = read_answers(connection, Task.JUDGE, model=inquiry.model.model, case_id=case_id)
    judged = {row.answer["wording"] for row in earlier}
    query = select(findings.c.wording, findings.c.id).join(concerns, concerns.c.card_id == findings.c.id)
    on_cards = dict(connection.execute(query.where(concerns.c.case_id == case_id, findings.c.blinded)).all())
    wordings = sorted(on_cards.keys() - judged)
    dealt = [Dealt(on_cards[wording], Round.FIRST) for wording in wordings]
    cards = make_cards(connection, Tickets(inquiry.store.secret, _NOBODY), dealt)
    for wording, card in zip(wordings, cards, strict=True):
        prompt = partial(_card_prompt, inquiry, task, card, material)
        yield Question(Task.JUDGE, case_id, prompt, partial(_read_verdict, wording), finding_id=on_cards[wording])


def _material(inquiry: Inquiry, case_key: str) -> tuple[list[Block], Excerpts]:
    overview = case_overview(inquiry.store, CaseRequest(case=case_key))
    with inquiry.store.read() as connection:
        code = load_case_code(connection, case_key)
    documents = [(name.replace("_", "-"), getattr(overview, name)) for name in _DOCUMENTS]
    return documents, Excerpts(code, inquiry.withholding, inquiry.settings.request_characters)


def _card_prompt(inquiry: Inquiry, task: str, card: Card, material: Material) -> str:
    documents, excerpts = material(card.case or "")
    with inquiry.store.read() as connection:
        code = excerpts.for_claim(connection, card.claim, card.place)
    return inquiry.compose(task, [*documents, *code, ("claim", with_place(card.claim, card.place))], _VERDICT_FORM)


def _read_verdict(wording: str, reply: Any) -> Answer:
    """The wording is kept, so that the verdict lapses if the card's words change."""
    return {"wording": wording, **_Judgment.model_validate(reply).model_dump(mode="json")}


def _rubric_questions(
    inquiry: Inquiry, connection: Connection, case_id: int, rubric: Rubric, material: Material
) -> Iterator[Question]:
    earlier = read_answers(connection, Task.RUBRIC, model=inquiry.model.model, case_id=case_id)
    bases, questions = review_bases(connection, case_id), questions_asked(connection)
    run_ids = bases.keys() - {row.run_id for row in earlier if row.answer["basis"] == bases.get(row.run_id)}
    case_key = connection.execute(select(cases.c.key).filter_by(id=case_id)).scalar_one()
    # Shuffled, so that a stop in mid-case does not always leave out the same arm.
    for run_id in sorted(run_ids, key=partial(digest, case_key)):
        prompt = partial(_rubric_prompt, inquiry, rubric, run_id, case_key, material)
        read = partial(_read_scores, rubric, bases[run_id], questions)
        yield Question(Task.RUBRIC, case_id, prompt, read, run_id=run_id)


def _rubric_prompt(inquiry: Inquiry, rubric: Rubric, run_id: int, case_key: str, material: Material) -> str:
    _, excerpts = material(case_key)
    with inquiry.store.read() as connection:
        shown = blind_review(connection, run_id)
        code = excerpts.for_claim(connection, shown.review, None)
    criteria = [f"- {name}: {question}" for name, question in rubric.criteria.items()]
    blocks = [("title", shown.title), ("request", shown.prompt), *code, ("gold-review", shown.gold_review)]
    form = ", ".join(f"{json.dumps(name, ensure_ascii=False)}: SCORE" for name in rubric.criteria)
    return inquiry.compose(
        "\n".join([_SCORES.format(scale=rubric.scale), *criteria]),
        [*blocks, ("review", shown.review or _NO_REVIEW)],
        f'{{"scores": {{{form}}}}}',
    )


def _read_scores(rubric: Rubric, basis: str, questions: str, reply: Any) -> Answer:
    scores = _Scores.model_validate(reply).scores
    try:
        rubric.check(scores)
    except UserError as error:
        raise ValueError("the scores do not fit the rubric's criteria and scale") from error
    return {"scores": scores, "basis": basis, "questions": questions}
