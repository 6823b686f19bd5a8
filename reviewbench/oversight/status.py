"""How far a study has come, and what to do next. Nothing here is by arm, so it needs no reveal."""

import shlex
from collections import Counter
from pathlib import Path

from sqlalchemy import ColumnElement, Connection, FromClause, func, select

from reviewbench.domain.vocabulary import CLAIM_VERDICTS, PENDING, Action, EventKind, Round, Verdict
from reviewbench.mining.candidate_queue import waiting_candidates
from reviewbench.oversight.awaited_raters import awaited_raters
from reviewbench.oversight.next_step import Team, next_step
from reviewbench.oversight.progress_counts import PersonProgress, Status
from reviewbench.rating.eligibility import rater_pool, stuck_concerns
from reviewbench.rating.rubric.review_scoring import scores_needed
from reviewbench.rating.sign_in import HAS_WORKING_LINK
from reviewbench.runner.missing_runs import missing_runs
from reviewbench.store.derived.current_scores import rates_claims
from reviewbench.store.derived.current_state import IS_ANSWER, IS_LIVE, IS_OWN, IS_RATING, count_new_findings
from reviewbench.store.engine.bulk_rows import rows_where_in
from reviewbench.store.exposure import IS_RECUSAL
from reviewbench.store.stored_protocol import stored_protocol
from reviewbench.store.study_store import Store
from reviewbench.store.tables import cases, concerns, events, exposures, findings, links, people, ratings, runs
from reviewbench.support.writing.phrases import counted

_IS_PERSONS_RATING = IS_RATING & (ratings.c.round != Round.CLOSED) & ~ratings.c.reused
_RAISED = select(findings.c.concern_id).where(IS_LIVE, IS_OWN, findings.c.confirmed)
_SKIPS = select(ratings.c.evidence).join(findings).where(IS_ANSWER, ratings.c.action == Action.SKIP)
_NO_CLAIMS = {"verdicts": dict.fromkeys([*CLAIM_VERDICTS, PENDING], 0)} | dict.fromkeys(
    ("concerns", "findings_to_deduplicate", "ratings_needed", "tiebreaks_needed", "cases_to_match", "stuck"), 0
)


def study_status(store: Store, *, settled: bool = False) -> Status:
    """Whether a look has `settled` the study depends on the figures, which nothing here reads."""
    with store.read() as connection:
        stuck = {concern.id for concern in stuck_concerns(connection)}
        status = _count(connection, store.folder, len(stuck))
        team = _team(connection, stuck)
        waiting = {} if settled else awaited_raters(connection, stuck)
        if not rates_claims(connection):
            status = status.model_copy(update=_NO_CLAIMS)
    status.settled, status.waiting_for = settled, waiting
    step = next_step(status, team)
    status.next_step, status.next_command = step.sentence, _command(step.command, store.folder)
    status.other_command = step.other_command and _command(step.other_command, store.folder)
    return status


def case_names(store: Store) -> list[str]:
    with store.read() as connection:
        return list(connection.scalars(select(cases.c.name).order_by(cases.c.name)))


def _command(arguments: str, folder: Path) -> str:
    return "reviewbench " + arguments.replace("STUDY", shlex.quote(folder.as_posix()))


def _count(connection: Connection, folder: Path, stuck: int) -> Status:
    def count(table: FromClause, *conditions: ColumnElement[bool]) -> int:
        return connection.execute(select(func.count()).select_from(table).where(*conditions)).scalar_one()

    missing = missing_runs(connection, stored_protocol(connection), folder)
    query = select(concerns.c.verdict, concerns.c.round, func.count(), func.sum(concerns.c.wanted))
    verdicts, needed = Counter(dict.fromkeys([*CLAIM_VERDICTS, PENDING], 0)), Counter[str]()
    for verdict, round_, number, wanted in connection.execute(
        query.where(concerns.c.id.in_(_RAISED)).group_by(concerns.c.verdict, concerns.c.round)
    ):
        verdicts[verdict] += number
        needed[round_] += wanted
    verdicts[PENDING] += count(findings, IS_LIVE, findings.c.concern_id.is_(None))
    everyone = _people(connection)
    return Status(
        cases=count(cases),
        candidates_to_confirm=len(waiting_candidates(connection)),
        runs=count(runs),
        runs_to_make=sum(len(numbers) for by_case in missing.to_make.values() for numbers in by_case.values()),
        skipped=[f"{counted(number, 'case')} with {lack}" for (_, lack), number in missing.skipped.items()],
        findings=count(findings, findings.c.part_of.is_(None), IS_OWN),
        findings_to_deduplicate=count_new_findings(connection),
        concerns=verdicts.total() - verdicts[Verdict.NOT_A_CLAIM],
        verdicts=verdicts,
        ratings=sum(person.ratings for person in everyone),
        ratings_needed=needed.total(),
        tiebreaks_needed=needed[Round.TIEBREAK],
        cases_to_match=count(cases, cases.c.needs_matching),
        scores_needed=scores_needed(connection),
        stuck=stuck,
        flagged_cards=count(events, events.c.kind == EventKind.CARD_FLAGGED),
        people=everyone,
    )


def _people(connection: Connection) -> list[PersonProgress]:
    query = select(
        ratings.c.person_id,
        func.count().label("ratings"),
        func.coalesce(func.sum(ratings.c.seconds), 0).label("seconds"),
        func.count().filter(ratings.c.simulated).label("simulated"),
    )
    work = {row.person_id: row for row in connection.execute(query.where(_IS_PERSONS_RATING).group_by("person_id"))}
    roles = {
        person: role
        for person, role in connection.execute(select(*links.c["person_id", "role"]).where(HAS_WORKING_LINK))
    }
    return [
        PersonProgress(
            name=person.name,
            role=roles.get(person.id),
            ratings=done.ratings if (done := work.get(person.id)) else 0,
            minutes=round(done.seconds / 60, 1) if done else 0,
            simulated=bool(done and done.simulated),
        )
        for person in connection.execute(select(people).order_by(people.c.folded_name))
        if person.id in roles or person.id in work
    ]


def _team(connection: Connection, stuck: set[int]) -> Team:
    pool = rater_pool(connection)
    absent = select(people.c.name).where(people.c.id.in_(pool - rater_pool(connection, present_only=True)))
    stepped_back = select(func.count()).where(
        exposures.c.case_id == cases.c.id, IS_RECUSAL, exposures.c.person_id.in_(pool)
    )
    unmatchable = select(cases.c.id).where(cases.c.needs_matching, stepped_back.scalar_subquery() >= len(pool))
    reasons = Counter(row.evidence for row in rows_where_in(connection, _SKIPS, findings.c.concern_id, stuck))
    return Team(
        size=len(pool),
        needed=stored_protocol(connection).raters,
        absent=sorted(connection.scalars(absent)),
        unmatchable_cases=len(connection.scalars(unmatchable).all()),
        skip_reasons=sorted(filter(None, reasons), key=lambda reason: (-reasons[reason], reason)),
    )
