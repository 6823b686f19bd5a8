"""Three simulated raters who work through the real queue and real matching, and count what they do."""

from collections import Counter, defaultdict
from typing import NamedTuple

from sqlalchemy import select

from reviewbench.analysis.ledger.look_taking import take_look
from reviewbench.concerns.editing.regrouping import MatchedGroup
from reviewbench.domain.vocabulary import Role
from reviewbench.oversight.closing import close_stuck_concerns
from reviewbench.oversight.status import study_status
from reviewbench.rating.matching.matching_work import Matching, save_matching
from reviewbench.store.tables import cases, findings, references
from tests.rating.simulated import Rater, rating_rows
from tests.support import S, U

ERROR = 0.1
CARDS_A_TURN = 10


class Truth(NamedTuple):
    """What a finding really says. Findings with equal truths on one case are one concern."""

    concern: object
    true: bool
    references: frozenset = frozenset()
    severity: str = "medium"


def stored_findings(study):
    with study.read() as connection:
        return connection.execute(select(findings, cases.c.key.label("case")).join(cases).order_by(findings.c.id)).all()


class Team:
    def __init__(self, study, truths, dice, lead_matches=False):
        """`truths` is by finding name. People reach it only through the words on their screen."""
        self.study, self.dice, self.work = study, dice, Counter()
        self.raters = [Rater(study, f"simulated-{number}") for number in (1, 2, 3)]
        self.matcher = Rater(study, "simulated-lead", Role.LEAD) if lead_matches else None
        self.meaning = {(row.case, row.neutral_text): truths[row.name] for row in stored_findings(study)}
        with study.read() as connection:
            self.reference_names = dict(connection.execute(select(references.c.id, references.c.name)).all())

    def finish(self):
        """Take turns until nothing is left or a look settles the study.

        After each round the lead closes what nobody is left to rate, and asks for a look.
        """
        while sum([self._rate(rater) + self._match(self.matcher or rater) for rater in self.raters]):
            if study_status(self.study).stuck:
                close_stuck_concerns(self.study)
            if take_look(self.study).result == "settled":
                break
        rounds = Counter(row.round for row in rating_rows(self.study, current=False))
        closed = rounds.pop("closed", 0)
        verdicts = {"first verdicts": rounds["first"], "tie-breaks": rounds["tiebreak"], "all": rounds.total()}
        return {**verdicts, "closed as unresolved": closed, **self.work}

    def _rate(self, rater):
        cards = rater.deck()[:CARDS_A_TURN]
        for card in cards:
            truth = self.meaning[card.case, card.claim]
            if truth.true != (self.dice.random() < ERROR):
                rater.rate(card, S, severity=truth.severity)
            else:
                rater.rate(card, U)
        return len(cards)

    def _match(self, rater):
        opened = 0
        while screen := rater.open():
            truths = {key: self.meaning[screen.case, wording.claim] for key, wording in screen.wordings.items()}
            same = defaultdict(list)
            for key, truth in truths.items():
                same[truth].append(key)
            groups = [
                MatchedGroup(
                    wordings=keys,
                    references=[
                        each.id for each in screen.references if self.reference_names[each.id] in truth.references
                    ],
                )
                for truth, keys in same.items()
            ]
            save_matching(self.study, rater.person, Matching(case=screen.case, version=screen.version, groups=groups))
            self._count(screen, truths)
            opened += 1
        return opened

    def _count(self, screen, truths):
        """A screen is one of the browser's questions. It drops near misses that a merge made moot; these count."""
        proposed = sum(not all(screen.wordings[key].confirmed for key in group.wordings) for group in screen.groups)
        questions = {
            "group screens": proposed,
            "near-miss screens": len(screen.near_misses),
            "reference screens": len(screen.references),
            "review screens": 1,
        }
        pieces = sum(len({truths[key] for key in group.wordings}) for group in screen.groups)
        self.work.update(questions, screens=sum(questions.values()))
        self.work.update(splits=pieces - len(screen.groups), merges=pieces - len(set(truths.values())))


def show(label, results):
    """The mean and range of each count over several simulated studies."""
    print(label)
    for name in results[0]:
        values = [result[name] for result in results]
        print(f"  {name}: {sum(values) / len(values):,.2f} ({min(values):,.4g} to {max(values):,.4g})", flush=True)
