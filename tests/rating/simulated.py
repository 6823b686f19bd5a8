"""A rater who works through the same calls as the browser."""

import secrets

from sqlalchemy import select

from reviewbench.concerns.dedup import deduplicate
from reviewbench.concerns.editing.regrouping import MatchedGroup
from reviewbench.domain.vocabulary import Role
from reviewbench.oversight.invitations import invite
from reviewbench.oversight.status import study_status
from reviewbench.rating.cards.answers import Answer, Answers, record_answers
from reviewbench.rating.cards.deck import DeckRequest, deal_deck
from reviewbench.rating.cards.own_answers import HistoryRequest, own_history
from reviewbench.rating.cards.resolution import open_disagreements
from reviewbench.rating.matching.matching_work import Matching, OpenRequest, open_matching, save_matching
from reviewbench.rating.sign_in import authenticate
from reviewbench.store.derived.current_state import IS_RATING
from reviewbench.store.tables import ratings
from tests.support import S, finding

LABELS = {"category": "runtime", "severity": "high", "origin": "introduced"}


def save_answers(study, person, sent):
    with study.write(only_answers=True) as connection:
        return record_answers(connection, study.secret, person, sent)


def next_deck(study, person, request):
    with study.write(changes_results=False) as connection:
        return deal_deck(connection, study.secret, person, request)


class Rater:
    def __init__(self, study, name, role=Role.RATER):
        self.study = study
        self.token = invite(study, name, role).rpartition("/")[2]
        self.person = authenticate(study, self.token)

    def deck(self, showing=None):
        return next_deck(self.study, self.person, DeckRequest(showing=showing and showing.ticket)).cards

    def send(self, card, verdict=None, **fields):
        """Returns the answer's id, and why it was refused, if it was."""
        labels = LABELS if verdict == S else {}
        defaults = {"id": secrets.token_hex(8), "evidence": "Checked." if card.needs_evidence else "", **labels}
        answer = Answer(ticket=card.ticket, verdict=verdict, **defaults | fields)
        return answer.id, save_answers(self.study, self.person, Answers(answers=[answer])).refused.get(answer.id)

    def rate(self, card, verdict=None, **fields):
        answer_id, refusal = self.send(card, verdict, **fields)
        assert refusal is None, refusal
        return answer_id

    def rate_all(self, verdict):
        """`verdict` may be a function of the claim. Returns the cards."""
        rated = []
        while cards := self.deck():
            for card in cards:
                self.rate(card, verdict(card.claim) if callable(verdict) else verdict)
            rated += cards
        return rated

    def history(self):
        return own_history(self.study, self.person, HistoryRequest()).answers

    def open(self, case=None):
        return open_matching(self.study, self.person, OpenRequest(case=case)).screen

    def save(self, screen, groups=None, references=(), standing=(), **fields):
        """`groups` lists each concern's claims; `references` names the claims that describe the first reference."""
        keys = {wording.claim: key for key, wording in screen.wordings.items()}
        chosen = [
            MatchedGroup(
                wordings=[keys[claim] for claim in claims],
                references=[screen.references[0].id] if set(claims) & set(references) else [],
            )
            for claims in groups or []
        ]
        fields |= {"groups": chosen or screen.groups, "standing": [keys[claim] for claim in standing]}
        return save_matching(self.study, self.person, Matching(case=screen.case, version=screen.version, **fields))

    def ties(self):
        return open_disagreements(self.study, self.person).disagreements

    def resolve_all(self, verdict):
        """Record this outcome wherever it is this rater's turn. Returns those ties."""
        ties = [tie for tie in self.ties() if tie.is_my_turn]
        for tie in ties:
            self.rate(tie.card, verdict, replaces=tie.replaces)
        return ties


def concerns_study(make_study, count, raters=2, protocol="", cases=1):
    """A study of `count` concerns on each case, ready to rate."""
    rows = [
        finding(f"f{case}-{number}", f"Claim {number} on case {case}.", case=f"c{case}", concern=f"k{number}")
        for case in range(1, cases + 1)
        for number in range(1, count + 1)
    ]
    study = make_study(raters, protocol, findings=rows)
    deduplicate(study)
    return study


def verdicts(study):
    return {verdict: number for verdict, number in study_status(study).verdicts.items() if number}


def rating_rows(study, current=True):
    with study.read() as connection:
        query = select(ratings).order_by(ratings.c.id)
        return connection.execute(query.where(IS_RATING) if current else query).all()
