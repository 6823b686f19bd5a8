"""Saves what raters send: each answer once, on the wording that they saw, or refused with the reason."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field
from sqlalchemy import Connection, bindparam, select

from reviewbench.domain.fields import Amount, Document, Name
from reviewbench.domain.protocol.study_toml import Protocol
from reviewbench.domain.vocabulary import (
    Action,
    Category,
    EventKind,
    Exposure,
    Origin,
    Round,
    Severity,
    Verdict,
    rating_slot,
)
from reviewbench.rating.cards import calibration
from reviewbench.rating.cards.card import needs_evidence
from reviewbench.rating.cards.card_queue import move_on, release
from reviewbench.rating.cards.decoys import has_enough_decoys
from reviewbench.rating.cards.resolution import outcome_rows
from reviewbench.rating.cards.tickets import Tickets
from reviewbench.rating.rubric import review_scoring
from reviewbench.rating.sign_in import Person
from reviewbench.store.derived.current_state import IS_LATEST
from reviewbench.store.derived.standings import settle_concerns
from reviewbench.store.engine.bulk_rows import AnyRow, Values, insert_rows
from reviewbench.store.events import has_seen_arms, log_event
from reviewbench.store.exposure import exposures_on
from reviewbench.store.rows.rating_rows import answer_id, rating_row
from reviewbench.store.stored_protocol import stored_protocol
from reviewbench.store.tables import events, findings, ratings, rubric_scores
from reviewbench.support import limits
from reviewbench.support.errors import UserError

Token = Annotated[str, Field(pattern=r"^[\w.-]{1,100}$")]

_SEEN_BEFORE = (
    select(ratings.c.id)
    .where(ratings.c.submission == bindparam("id"))
    .union_all(*(select(table.c.id).where(table.c.submission == bindparam("id")) for table in (events, rubric_scores)))
)
_FINDING = select(*findings.c["id", "name", "case_id", "concern_id", "late", "retired"]).where(
    findings.c.key == bindparam("key")
)
_MY_LATEST = select(*ratings.c["id", "submission", "action", "round", "seconds", "after_matching"]).where(
    ratings.c.finding_id == bindparam("finding_id"), ratings.c.person_id == bindparam("person_id"), IS_LATEST
)


class Answer(BaseModel):
    id: Token
    ticket: Token
    action: Action | Literal["flag"] = Action.RATE
    verdict: Verdict | None = None
    category: Category | None = None
    own_category: Name | None = None
    severity: Severity | None = None
    origin: Origin | None = None
    evidence: Document = ""
    """For a skip or a flag, the reason. One that is too long costs only its own answer, not the whole request."""
    scores: dict[str, int] = {}
    """For a whole review, by criterion."""
    seconds: Amount | None = None
    replaces: Token | None = None
    """The id of the answer that this one edits or undoes."""
    after: Token | None = None
    """The id of an earlier undo. If that was refused, so is this one."""


class Answers(BaseModel):
    answers: list[Answer] = Field(max_length=limits.ANSWERS_PER_REQUEST)
    showing: Token | None = None
    ahead: list[Token] = Field(default=[], max_length=limits.ANSWERS_PER_REQUEST)


class Receipt(BaseModel):
    """Sent after the commit. Every answer that is not refused is saved."""

    refused: dict[str, str]
    gone: list[str]
    """Cards ahead that no longer need this rater."""


def record_answers(connection: Connection, secret: str, person: Person, sent: Answers) -> Receipt:
    tickets = Tickets(secret, person.id)
    protocol = stored_protocol(connection)
    refused = {}
    for answer in sent.answers:
        try:
            _save(connection, protocol, person, tickets, answer)
        except UserError as refusal:
            refused[answer.id] = str(refusal)
    showing, _ = tickets.read(sent.showing or "") or (None, None)
    ahead = {ticket: dealt for ticket in sent.ahead if (dealt := tickets.read(ticket))}
    held = move_on(connection, protocol, person.id, showing, [key for key, _ in ahead.values()])
    gone = [ticket for ticket, (key, round_) in ahead.items() if key not in held and round_ != Round.DECOY]
    return Receipt(refused=refused, gone=gone)


def lock_reason(
    seen: set[tuple[str, int | None]], finding_id: int, round_: str, *, after_matching: bool = False
) -> str | None:
    """Why a rating can no longer be changed. It locks once its rater has seen more than when they gave it."""
    if round_ == Round.RESOLUTION:
        return None
    if (Exposure.DISCUSSION, finding_id) in seen:
        return "You have seen the other ratings of this claim, so your own is locked."
    if (Exposure.MATCHING, None) in seen and not after_matching:
        return "You have since opened this case for matching or scoring, so this rating is locked."
    return None


def _save(connection: Connection, protocol: Protocol, person: Person, tickets: Tickets, answer: Answer) -> None:
    """Every refusal comes before the first write."""
    if connection.execute(_SEEN_BEFORE, {"id": answer.id}).first():
        return
    if answer.after and not connection.execute(_SEEN_BEFORE, {"id": answer.after}).first():
        raise UserError("Undo stopped at an answer that must stand, so this one stands too.")
    if len(answer.evidence) > limits.TEXT_CHARACTERS:
        raise UserError(f"A note or a reason can have at most {limits.TEXT_CHARACTERS:,} characters.")
    if answer.ticket.startswith(calibration.TICKET_PREFIX):
        calibration.record_practice(connection, protocol, person, answer.id, answer.ticket, answer.verdict)
    elif answer.ticket.startswith(review_scoring.TICKET_PREFIX):
        given = answer.model_dump(include={"ticket", "action", "scores", "seconds"})
        review_scoring.record_scores(connection, tickets.secret, person, submission=answer.id, **given)
    else:
        _save_on_claim(connection, protocol, person, tickets, answer)


def _save_on_claim(
    connection: Connection, protocol: Protocol, person: Person, tickets: Tickets, answer: Answer
) -> None:
    key, round_ = tickets.read(answer.ticket) or ("", Round.FIRST)
    finding = connection.execute(_FINDING, {"key": key}).first()
    if finding is None:
        raise UserError("This card was not dealt to you in this study.")
    if answer.action == "flag":
        log_event(
            connection, EventKind.CARD_FLAGGED, person.name, answer.id, finding=finding.name, reason=answer.evidence
        )
        return

    if finding.retired and answer.action == Action.RATE:
        raise UserError("Another rater has split or reworded this card. Its parts will come as cards of their own.")
    seen = exposures_on(connection, person.id, finding.case_id)
    if (Exposure.RECUSAL, None) in seen:
        raise UserError("You have stepped back from this change. You can come back to it in History.")
    earlier = _replaced_answer(connection, person, finding, round_, answer)
    if earlier and earlier.action == Action.RATE:
        locked = lock_reason(seen, finding.id, round_, after_matching=earlier.after_matching)
        if locked:
            raise UserError(locked)
    row = rating_row(
        finding.id,
        person.id,
        answer.id,
        **_judgment(protocol, answer, round_),
        action=answer.action,
        round=round_,
        replaces=earlier.id if earlier else None,
        # Time spent before an edit or an undo was still spent on this card.
        seconds=(answer.seconds or 0) + earlier.seconds if earlier and earlier.seconds else answer.seconds,
        after_reveal=has_seen_arms(connection, person.name),
        after_matching=(Exposure.MATCHING, None) in seen and round_ != Round.RESOLUTION,
        not_blind=finding.late and not (protocol.rating.decoys and has_enough_decoys(connection, finding.case_id)),
    )
    insert_rows(connection, ratings, outcome_rows(connection, row, finding) if round_ == Round.RESOLUTION else [row])
    if finding.concern_id:
        release(connection, person.id, finding.concern_id)
        settle_concerns(connection, protocol.raters, [finding.concern_id])


def _replaced_answer(
    connection: Connection, person: Person, finding: AnyRow, round_: Round, answer: Answer
) -> AnyRow | None:
    latest = connection.execute(_MY_LATEST, {"finding_id": finding.id, "person_id": person.id}).all()
    earlier = next((row for row in latest if rating_slot(row.round) == rating_slot(round_)), None)
    if earlier is None or earlier.action == Action.UNDO:
        if answer.action == Action.UNDO:
            raise UserError("There was no saved answer to undo.")
    elif answer_id(earlier.submission) != answer_id(answer.replaces or ""):
        raise UserError("You had already answered this card, perhaps in another tab. Change that answer in History.")
    return earlier


def _judgment(protocol: Protocol, answer: Answer, round_: Round) -> Values:
    evidence = answer.evidence.strip() or None
    if answer.action != Action.RATE:
        return {"evidence": evidence}
    if answer.verdict is None:
        raise UserError("A rating needs a verdict.")
    labels = _labels(protocol, answer) if answer.verdict == Verdict.SUPPORTED else {}
    if not evidence and needs_evidence(protocol, round_):
        raise UserError("This card needs evidence: write a note or cite a line.")
    return {"verdict": answer.verdict, "evidence": evidence, **labels}


def _labels(protocol: Protocol, answer: Answer) -> Values:
    category = protocol.rating.categories.get(answer.own_category or "", answer.category)
    # A trifle is minor whatever its origin, so its one key need not give one.
    is_trifle = (category, answer.severity) == (Category.COSMETIC, Severity.LOW)
    if not (category and answer.severity and (answer.origin or is_trifle)):
        raise UserError("A supported rating needs its category, severity and origin.")
    return {"category": category, **answer.model_dump(include={"own_category", "severity", "origin"})}
