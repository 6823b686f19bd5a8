"""A lone rater who merges cards that they rated differently says which rating stands."""

from collections import defaultdict
from collections.abc import Collection

from sqlalchemy import Connection, select

from reviewbench.domain.verdict import Vote, after_outcomes
from reviewbench.domain.vocabulary import Action, Round
from reviewbench.store.derived.current_state import IS_RATING
from reviewbench.store.derived.standings import VOTES
from reviewbench.store.engine.bulk_rows import AnyRow, insert_rows
from reviewbench.store.rows.outcome_rows import spread_outcome
from reviewbench.store.rows.rating_rows import answer_id, rating_row
from reviewbench.store.tables import events, findings, ratings

_JUDGMENT = ("verdict", "category", "severity", "origin", "own_category", "evidence")


def own_ratings(connection: Connection, case_id: int, person_id: int) -> dict[int, AnyRow]:
    """By finding, this person's rating of it, or the one that they have said stands in its place."""
    query = VOTES.add_columns(ratings.c.evidence).where(findings.c.case_id == case_id, ratings.c.person_id == person_id)
    by_concern: dict[int, list[AnyRow]] = defaultdict(list)
    for row in connection.execute(query.where(ratings.c.round.in_([Round.FIRST, Round.RESOLUTION]))):
        by_concern[row.concern_id].append(row)
    own: dict[int, AnyRow] = {}
    for rows in by_concern.values():
        votes = {Vote(row.rater, row.round, row.verdict, wording=row.wording): row for row in rows}
        own |= {vote.wording or 0: votes[vote] for vote in after_outcomes(list(votes))}
    return own


def let_stand(
    connection: Connection, event_id: int, chosen: AnyRow, finding_ids: Collection[int], *, after_reveal: bool
) -> None:
    """Record one of `own_ratings` as its rater's outcome for these findings. Their first ratings stay as they were."""
    judgment = {name: getattr(chosen, name) for name in _JUDGMENT}
    marks = {"round": Round.RESOLUTION, "after_matching": True}
    row = rating_row(chosen.wording, chosen.rater, _name(event_id), after_reveal=after_reveal, **judgment, **marks)
    insert_rows(connection, ratings, spread_outcome(connection, row, finding_ids))


def withdraw_choices(connection: Connection, event_id: int, case_id: int, undoing: int) -> None:
    """Put back the outcomes that a matching replaced, and withdraw those that it added."""
    on_case = select(ratings).join(findings).where(findings.c.case_id == case_id, ratings.c.round == Round.RESOLUTION)
    history = {row.id: row for row in connection.execute(on_case)}
    by_name = {row.submission: row for row in history.values()}
    after_reveal = connection.execute(select(events.c.after_reveal).filter_by(id=undoing)).scalar_one()
    for row in connection.execute(on_case.where(IS_RATING)).all():
        if answer_id(row.submission) != f"{_name(event_id)}.{row.finding_id}":
            continue
        earlier = history.get(by_name[answer_id(row.submission)].replaces)
        back = {name: getattr(earlier, name) for name in ("action", *_JUDGMENT)} if earlier else {"action": Action.UNDO}
        marks = {"round": Round.RESOLUTION, "after_matching": True, "replaces": row.id}
        name = f"{_name(undoing)}.{row.finding_id}"
        restored = rating_row(row.finding_id, row.person_id, name, after_reveal=after_reveal, **back, **marks)
        insert_rows(connection, ratings, [restored])


def _name(event_id: int) -> str:
    return f"matching-{event_id}"
