"""Random teams do all that raters can, on screens that may have gone stale. Three things hold throughout.

1. Whoever remains can finish by doing what `status` says, and it names who is being waited for.
2. The store holds each person's last intent, and an undo takes back that action and nothing else.
3. An action is stored exactly when its reply says so, and once however often it is sent.
"""

import itertools
import os
import time
from collections import defaultdict
from contextlib import contextmanager

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test
from sqlalchemy import select

from reviewbench.analysis.snapshot.snapshot_reading import read_snapshot
from reviewbench.analysis.snapshot.snapshot_updating import read_again
from reviewbench.concerns.dedup import deduplicate
from reviewbench.concerns.editing.regrouping import MatchedGroup
from reviewbench.domain.vocabulary import Role, Verdict, rating_slot
from reviewbench.oversight.closing import close_stuck_concerns
from reviewbench.oversight.invitations import invite, revoke
from reviewbench.oversight.status import study_status
from reviewbench.rating.cards.tickets import Tickets
from reviewbench.rating.code.case_overview import CaseRequest
from reviewbench.rating.corrections import SplitRequest, come_back, split_card, step_back, undo_change
from reviewbench.rating.matching.matched_cases import MatchedCasesRequest, matched_cases
from reviewbench.rating.matching.matching_work import Matching, save_matching
from reviewbench.store.derived.current_state import IS_ANSWER, matches_by_finding
from reviewbench.store.derived.standings import settle_cases
from reviewbench.store.tables import cases, concerns, findings, ratings
from reviewbench.support.errors import UserError
from tests.rating.simulated import Rater
from tests.support import S, U, finding

TEAMS = int(os.environ.get("REVIEWBENCH_TEAMS", "20"))
"""Set it higher for a longer search."""

WHO = st.integers(0, 3)
WHICH = st.integers(0, 5)
VERDICT = st.sampled_from([S, U, S, U, Verdict.UNRESOLVED, Verdict.NOT_A_CLAIM])
VERDICTS = st.lists(VERDICT, min_size=3, max_size=7)
SEVERAL = st.lists(WHICH, min_size=4, max_size=4)
FINDINGS = [
    finding("f1", "The handle leaks.", concern="k1"),
    finding("f2", "The file is never closed.", arm="omega", concern="k1", confirmed=False),
    finding("f3", "The loop skips the last row.", concern="k2"),
    finding("f4", "A row goes missing.", arm="omega", concern="k3"),
    finding("f5", "The lock is released twice.", case="c2"),
    finding("f6", "The lock is released twice.", case="c2", arm="omega"),
]
REFERENCES = [{"case": "c1", "reference": "r1", "text": "An open file is not closed on error."}]


def pick(items, which):
    return items[which % len(items)]


class Member(Rater):
    """A rater, and what is on their screens."""

    def __init__(self, study, name):
        super().__init__(study, name)
        self.cards, self.shown_ties, self.screen, self.undos = [], [], None, []
        self.stepped_back = set()
        self.has_quit = False


class AnyTeam(RuleBasedStateMachine):
    def __init__(self, make_study, add_tables, clock):
        super().__init__()
        self.make_study, self.add_tables, self.clock = make_study, add_tables, clock
        self.numbers = itertools.count(1)
        self.members, self.revoked = [], set()
        self.kept = None
        self.intents = {}
        """By person, finding and slot: the case, and the verdict or None for a skip."""

    @initialize(raters=st.integers(1, 3), size=st.integers(1, 4), verdicts=VERDICTS, ahead=st.integers(0, 4))
    def begin(self, raters, size, verdicts, ahead):
        """Some have rated already, so that short runs reach ties and matching too."""
        self.raters = raters
        self.study = self.make_study(raters, findings=FINDINGS, references=REFERENCES)
        deduplicate(self.study)
        invite(self.study, "lead-1", Role.LEAD)
        for _ in range(size):
            self.invite()
        self.rate_everything(verdicts, 4 - ahead)

    def invite(self):
        self.members.append(Member(self.study, f"rater-{len(self.members) + 1}"))

    def working(self):
        return [each for each in self.members if not each.has_quit and each.person.name not in self.revoked]

    def member(self, who):
        if not self.working():
            self.invite()
        return pick(self.working(), who)

    def stored(self):
        """All that the figures rest on, less the ids that an undo need not bring back."""
        answers = select(findings.c.key, *ratings.c["person_id", "round", "verdict"]).join_from(ratings, findings)
        places = select(findings.c.id, findings.c.confirmed, *concerns.c["id", "reviewed", "verdict", "wanted"])
        with self.study.read() as connection:
            return {
                "answers": set(connection.execute(answers.where(IS_ANSWER))),
                "places": set(connection.execute(places.join_from(findings, concerns).where(~findings.c.retired))),
                "matches": matches_by_finding(connection),
                "to match": set(connection.scalars(select(cases.c.id).where(cases.c.needs_matching))),
            }

    @contextmanager
    def acting(self, member, regrets=False):
        """The block sends one action and notes how to undo it. A refusal, or a prompt undo, leaves no trace."""
        before, undos = self.stored(), []
        try:
            yield undos.append
        except UserError:
            assert self.stored() == before
            return
        if regrets:
            undos.pop()()
            assert self.stored() == before
        member.undos += undos

    def answer(self, member, card, verdict=None, **fields):
        """Sends it twice, as a browser does when a reply is lost."""
        answer_id, refusal = member.send(card, verdict, **fields)
        assert member.send(card, verdict, id=answer_id, **fields)[1] == refusal
        if refusal:
            raise UserError(refusal)
        key, round_ = Tickets(self.study.secret, member.person.id).read(card.ticket)
        slot = (key, member.person.id, rating_slot(round_))
        if fields.get("action") == "undo":
            self.intents.pop(slot, None)
        elif round_ != "resolution":
            self.intents[slot] = (card.case, verdict)
        return answer_id

    @rule(who=WHO)
    def fetch_cards(self, who):
        member = self.member(who)
        member.cards = member.deck()

    @rule(who=WHO, verdict=VERDICT | st.none(), regrets=st.booleans())
    def rate_or_skip(self, who, verdict, regrets):
        member = self.member(who)
        member.cards = member.cards or member.deck()
        if member.cards:
            card = member.cards.pop(0)
            with self.acting(member, regrets) as undo_by:
                sent = self.answer(member, card, verdict, action="rate" if verdict else "skip", evidence="Why.")
                undo_by(lambda: self.answer(member, card, action="undo", replaces=sent))

    @rule(verdicts=VERDICTS, how_many=st.integers(1, 4))
    def rate_everything(self, verdicts, how_many):
        coming = itertools.cycle(verdicts)
        for member in self.working()[:how_many]:
            member.cards = []
            for card in member.deck():
                self.answer(member, card, next(coming))

    @rule(who=WHO, which=WHICH, verdict=VERDICT)
    def revise(self, who, which, verdict):
        member = self.member(who)
        if history := member.history():
            past, refused = pick(history, which), True
            with self.acting(member):
                self.answer(member, past.card, verdict, replaces=past.id)
                refused = False
            assert refused == bool(past.locked)

    @rule(who=WHO)
    def undo(self, who):
        member = self.member(who)
        if member.undos:
            with self.acting(member):
                member.undos.pop()()

    @rule(who=WHO, regrets=st.booleans())
    def split(self, who, regrets):
        member = self.member(who)
        member.cards = member.cards or member.deck()
        if member.cards:
            card = member.cards.pop(0)
            key, round_ = Tickets(self.study.secret, member.person.id).read(card.ticket)
            request = SplitRequest(ticket=card.ticket, claims=[f"Part {next(self.numbers)}." for _ in range(2)])
            slot = (key, member.person.id, "decoy")
            with self.acting(member, regrets) as undo_by:
                change = split_card(self.study, member.person, request)
                # A decoy is skipped instead.
                if round_ == "decoy":
                    self.intents.setdefault(slot, (card.case, None))

                def undo():
                    undo_change(self.study, member.person, change)
                    if round_ == "decoy" and self.intents.get(slot) == (card.case, None):
                        del self.intents[slot]

                undo_by(undo)

    @rule(who=WHO, which=WHICH, regrets=st.booleans())
    def step_back(self, who, which, regrets):
        member = self.member(who)
        with self.study.read() as connection:
            request = CaseRequest(case=pick(connection.scalars(select(cases.c.key).order_by(cases.c.id)).all(), which))

        def undo():
            come_back(self.study, member.person, request)
            member.stepped_back.discard(request.case)

        if request.case not in member.stepped_back:
            with self.acting(member, regrets) as undo_by:
                step_back(self.study, member.person, request)
                member.stepped_back.add(request.case)
                undo_by(undo)

    @rule(who=WHO, which=WHICH)
    def open_or_reopen(self, who, which):
        member = self.member(who)
        member.screen = member.open()
        if not member.screen and (matched := matched_cases(self.study, member.person, MatchedCasesRequest()).cases):
            member.screen = member.open(pick(matched, which).case)

    @rule(who=WHO, homes=SEVERAL, chooses=st.booleans(), regrets=st.booleans())
    def match(self, who, homes, chooses, regrets):
        member = self.member(who)
        if not member.screen:
            self.open_or_reopen(who, homes[0])
        screen, member.screen = member.screen, None
        if not screen:
            return
        by_home = defaultdict(list)
        for key, home in zip(
            sorted(screen.wordings, key=lambda key: screen.wordings[key].claim), itertools.cycle(homes)
        ):
            by_home[home % 3].append(key)
        known = [reference.id for reference in screen.references]
        groups = [MatchedGroup(wordings=keys, references=known[:home]) for home, keys in by_home.items()]
        rated = [[key for key in keys if screen.wordings[key].my_verdict] for keys in by_home.values()]
        standing = [keys[0] for keys in rated if keys and chooses]
        sent = Matching(
            id=f"m{next(self.numbers)}", case=screen.case, version=screen.version, groups=groups, standing=standing
        )
        with self.acting(member, regrets) as undo_by:
            change = save_matching(self.study, member.person, sent)
            assert save_matching(self.study, member.person, sent) == change
            saved = {frozenset(group.wordings) for group in member.open(screen.case).groups}
            # A concern that has become no claim is left off the screen.
            assert saved <= {frozenset(keys) for keys in by_home.values()}
            undo_by(lambda: undo_change(self.study, member.person, change))

    @rule(who=WHO)
    def open_resolve(self, who):
        member = self.member(who)
        member.shown_ties = member.ties()

    @rule(verdicts=st.lists(VERDICT, min_size=1, max_size=2), how_many=st.integers(1, 4), regrets=st.booleans())
    def resolve(self, verdicts, how_many, regrets):
        for member, verdict in zip(self.working()[:how_many], itertools.cycle(verdicts)):
            if ties := member.shown_ties or member.ties():
                self.record_outcome(member, ties[0], verdict, regrets and not ties[0].proposal)
            member.shown_ties = []

    def record_outcome(self, member, tie, verdict, regrets):
        with self.acting(member, regrets) as undo_by:
            sent = self.answer(member, tie.card, verdict, replaces=tie.replaces)
            key = tie.card.ticket.partition(".")[0]
            assert (key, member.person.id, "resolution", verdict) in self.stored()["answers"]
            undo_by(lambda: self.answer(member, tie.card, action="undo", replaces=sent))

    @rule(who=WHO, what=st.sampled_from(["quits", "is revoked", "late arm", "close", "an hour", "a day"]))
    def meanwhile(self, who, what):
        if what == "quits":
            self.member(who).has_quit = True
        elif what == "is revoked":
            self.revoke(self.member(who).person.name)
        elif what == "late arm":
            arm = f"late{next(self.numbers)}"
            texts = ["The handle leaks.", f"Timeout {arm[4:]} is ignored."]
            self.add_tables(
                self.study,
                "--silence",
                "clean",
                findings=[finding(f"{arm}-{n}", text, arm=arm) for n, text in enumerate(texts)],
            )
            deduplicate(self.study)
        elif what == "close":
            if study_status(self.study).stuck:
                close_stuck_concerns(self.study, "lead-1")
        elif what == "an hour":
            self.clock.ahead += 3600
        else:
            self.clock.ahead += 25 * 3600

    def revoke(self, name):
        revoke(self.study, name)
        self.revoked.add(name)

    @invariant()
    def the_store_holds_each_intent_and_what_follows_from_it(self):
        stored = self.stored()
        away = {(each.person.id, case) for each in self.members for case in each.stepped_back}
        intended = {slot: verdict for slot, (case, verdict) in self.intents.items() if (slot[1], case) not in away}
        assert intended == {
            (key, person_id, rating_slot(round_)): verdict
            for key, person_id, round_, verdict in stored["answers"]
            if round_ not in ("resolution", "closed")
        }
        with self.study.write(changes_results=False) as connection:
            settle_cases(connection, self.raters, None)
        assert self.stored() == stored

    @invariant()
    def figures_that_are_kept_up_to_date_equal_those_read_afresh(self):
        self.kept = read_again(self.study, self.kept)
        assert self.kept.snapshot == read_snapshot(self.study)

    def teardown(self):
        if self.members:
            self.finish()
            self.study.engine.dispose()

    def finish(self):
        """The lead invites someone only where `status` gives no other way on."""
        for _ in range(40):
            status = study_status(self.study)
            command = status.next_command.split()[1]
            if command == "report":
                assert status.is_finished and not status.waiting_for
                return
            if command == "serve":
                named = [name for name in status.waiting_for if name in status.next_step]
                assert named, status.next_step
                assert sum(self.chase(name, status.waiting_for[name]) for name in named), status
            elif status.other_command:
                close_stuck_concerns(self.study, "lead-1")
            else:
                assert command == "invite", status.next_step
                self.invite()
        raise AssertionError(f"It never ends: {status.next_step}")

    def chase(self, name, pages):
        """Whether asking this person got anything done."""
        (member,) = (each for each in self.members if each.person.name == name)
        if member.has_quit:
            self.revoke(name)
            return True
        done = []
        if "rate" in pages:
            done += member.rate_all(pick([S, U], member.person.id))
        if "resolve" in pages:
            done += member.resolve_all(S)
        if "match" in pages and (screen := member.open()):
            done.append(member.save(screen))
        return bool(done)


class Clock:
    def __init__(self):
        self.real, self.ahead = time.time, 0

    def __call__(self):
        return self.real() + self.ahead


def test_any_team_keeps_its_work_and_can_finish(make_study, add_tables, monkeypatch):
    monkeypatch.setattr(time, "time", clock := Clock())
    # Findings get random keys, so a run cannot be replayed exactly enough to shrink it.
    search = settings(max_examples=TEAMS, stateful_step_count=25, phases=[Phase.generate])
    run_state_machine_as_test(lambda: AnyTeam(make_study, add_tables, clock), settings=search)
