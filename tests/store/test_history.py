import pytest
from sqlalchemy.exc import IntegrityError

from reviewbench.domain.vocabulary import EventKind
from reviewbench.oversight.invitations import invite
from reviewbench.rating.cards.answers import Answer, Answers
from reviewbench.rating.cards.deck import DeckRequest
from reviewbench.rating.sign_in import authenticate
from reviewbench.store import tables
from reviewbench.store.derived.standings import settle_cases
from reviewbench.store.events import log_event
from reviewbench.store.rows.placements import Placement, place
from tests.intake.loading.stored import rows, verdicts
from tests.rating.simulated import next_deck, save_answers
from tests.support import S, U, X, cli, finding, rating

HISTORY = (tables.ratings, tables.placements, tables.matches, tables.events)


def history(study):
    return {(table.name, repr(row)) for table in HISTORY for row in rows(study, table)}


def test_an_edit_and_an_undo_add_records(make_study):
    study = make_study(1, findings=[finding("f1")])
    cli("dedup", study.folder)
    person = authenticate(study, invite(study, "rater-1").rpartition("/")[2])
    ticket = next_deck(study, person, DeckRequest()).cards[0].ticket
    for answer, verdict in [
        (Answer(id="rated", ticket=ticket, verdict=U), U),
        (Answer(id="edited", ticket=ticket, verdict=X, replaces="rated"), X),
        (Answer(id="undone", ticket=ticket, action="undo", replaces="edited"), "pending"),
    ]:
        before = history(study)
        save_answers(study, person, Answers(answers=[answer]))
        assert history(study) > before
        assert verdicts(study) == {"f1": verdict}


def test_the_database_itself_refuses_to_rewrite_history(make_study):
    study = make_study(1, findings=[finding("f1")], ratings=[rating("f1", "rater-1", S)])
    for statement in (tables.ratings.update().values(verdict=U), tables.ratings.delete(), tables.placements.delete()):
        with pytest.raises(IntegrityError, match="append-only"), study.write() as connection:
            connection.execute(statement)


def test_a_merge_and_a_split_add_records_and_touch_no_rating(make_study):
    findings = [finding("f1", concern="k1"), finding("f2", concern="k2")]
    study = make_study(1, findings=findings, ratings=[rating("f1", "rater-1", S), rating("f2", "rater-2", U)])
    for concern_id, expected in [(1, {"f1": "pending", "f2": "pending"}), (2, {"f1": S, "f2": U})]:
        before = history(study)
        with study.write() as connection:
            place(connection, {2: Placement(concern_id)}, log_event(connection, EventKind.MATCHING))
            settle_cases(connection, 1, None)
        assert history(study) > before
        assert verdicts(study) == expected
