import pytest

from reviewbench.domain.vocabulary import EventKind
from reviewbench.store import tables
from reviewbench.store.amendments import give_reason
from reviewbench.store.events import read_events
from reviewbench.support.errors import UserError
from tests.intake.loading.stored import rows, verdicts
from tests.support import S, finding, rating


def edit(study, text):
    (study.folder / "study.toml").write_text(text)
    study.sync_protocol()


def logged(study, kind):
    with study.read() as connection:
        return read_events(connection, kind)


def test_the_protocol_is_hashed_at_the_first_run_and_free_before(make_study, add_tables):
    study = make_study(cases=[{"case": "c1"}])
    edit(study, "raters = 3")
    assert not logged(study, EventKind.PROTOCOL_FROZEN) + logged(study, EventKind.AMENDMENT)
    for arm in ("alpha", "beta"):
        add_tables(study, runs=[{"case": "c1", "arm": arm}])
    assert [event.detail["hash"] for event in logged(study, EventKind.PROTOCOL_FROZEN)] == [study.protocol.hash()]


def test_a_later_change_is_an_amendment_and_a_comment_is_not(make_study):
    study = make_study(findings=[finding("f1")])
    edit(study, "# A note\nraters = 2\nseed = 0\n")
    with pytest.raises(UserError, match="has not changed"), study.write() as connection:
        give_reason(connection, "None")
    edit(study, 'baseline = "alpha"')
    with study.write() as connection:
        assert give_reason(connection, " It was forgotten ") == ["baseline"]
    (amendment,), (reason,) = logged(study, EventKind.AMENDMENT), logged(study, EventKind.AMENDMENT_REASON)
    assert (reason.detail["hash"], reason.detail["reason"]) == (amendment.detail["hash"], "It was forgotten")


def test_changing_the_number_of_raters_settles_every_verdict_again(make_study):
    study = make_study(findings=[finding("f1")], ratings=[rating("f1", "rater-1", S)])
    for raters, verdict in [(1, S), (2, "pending")]:
        edit(study, f"raters = {raters}")
        assert verdicts(study) == {"f1": verdict}


def test_a_new_seed_reorders_cases_and_keeps_families_together(make_study):
    study = make_study(cases=[{"case": f"c{number}", "family": f"f{number % 6}"} for number in range(12)])

    def families():
        return [case.family for case in sorted(rows(study, tables.cases), key=lambda case: case.position)]

    before = families()
    edit(study, "seed = 1")
    assert before != families()
    assert families()[::2] == families()[1::2]


def test_a_half_edited_file_leaves_the_stored_protocol_in_force(make_study):
    study = make_study(3)
    with pytest.raises(UserError, match="not valid TOML"):
        edit(study, "raters =")
    assert study.protocol.raters == 3
