import pytest

from reviewbench.concerns.dedup import deduplicate
from reviewbench.concerns.editing.regrouping import log_case_event, undo
from reviewbench.concerns.editing.restatement import awaiting_restatement, restate_case, restore_original
from reviewbench.domain.vocabulary import EventKind
from reviewbench.store.derived.standings import settle_cases
from reviewbench.store.tables import concerns
from reviewbench.support.errors import UserError
from tests.machine.support import by_name, ready_study
from tests.rating.simulated import Rater, rating_rows, verdicts
from tests.support import S, U, cli, cli_json, finding

ORIGINAL, OTHER = "The lock is never released.", "Dates are parsed in local time."
CASE = 1


def restated(make_study, *rows):
    study = ready_study(make_study, "", findings=list(rows))
    with study.write() as connection:
        waiting = awaiting_restatement(connection, CASE)
        restate_case(connection, CASE, {row.wording: f"Restated. {row.neutral_text}" for row in waiting})
    return study


def verdicts_once_checked(study):
    """An unchecked restatement is pending, whatever its ratings."""
    with study.write() as connection:
        connection.execute(concerns.update().values(reviewed=True))
        settle_cases(connection, 1, None)
    return verdicts(study)


def reject(study, name):
    finding_id = by_name(study)[name].id
    with study.write() as connection:
        event_id = log_case_event(connection, EventKind.CARD_SPLIT, "rater-1", CASE)
        restore_original(connection, [finding_id], event_id)
    return event_id


def test_ratings_of_a_rejected_restatement_stay_in_history_and_do_not_count(make_study):
    study = restated(make_study, finding("f1", ORIGINAL), finding("f2", ORIGINAL, arm="beta"))
    rater = Rater(study, "rater-1")
    rater.rate_all(S)
    reject(study, "f1")

    assert verdicts(study) == {"pending": 1} and len(rating_rows(study)) == 1
    assert [card.claim for card in rater.rate_all(U)] == [ORIGINAL]
    assert [arm["precision"]["value"] for arm in cli_json("report", study.folder)["arms"].values()] == [0, 0]
    with study.read() as connection:
        assert not awaiting_restatement(connection, CASE)


def test_undoing_a_rejection_brings_back_the_restatement_and_its_verdict(make_study):
    study = restated(make_study, finding("f1", ORIGINAL))
    Rater(study, "rater-1").rate_all(S)
    event_id = reject(study, "f1")
    with study.write() as connection:
        undo(connection, event_id, "rater-1")
    assert verdicts_once_checked(study) == {S: 1}
    assert [name for name, row in by_name(study).items() if not row.retired] == ["f1"]


def test_an_original_does_not_inherit_the_verdict_of_its_concern(make_study):
    study = restated(make_study, finding("f1", ORIGINAL, concern="k"), finding("f2", OTHER, arm="beta", concern="k"))
    (card,) = Rater(study, "rater-1").rate_all(S)
    reject(study, "f2" if ORIGINAL in card.claim else "f1")
    (restored,) = (row for row in by_name(study).values() if row.part_of)
    assert not restored.confirmed and restored.restated_from is None and verdicts_once_checked(study)[S] == 1


def test_a_rejection_sent_twice_is_refused(make_study):
    study = restated(make_study, finding("f1", ORIGINAL))
    reject(study, "f1")
    with pytest.raises(UserError, match="already back"):
        reject(study, "f1")


def test_restatements_survive_a_private_export(make_study, tmp_path):
    study = restated(make_study, finding("f1", ORIGINAL), finding("f2", OTHER))
    reject(study, "f1")
    cli("export", study.folder, tmp_path / "out", "--private")
    copy = make_study(1)
    cli("import", copy.folder, tmp_path / "out")
    deduplicate(copy)

    def words(each):
        return {name: (r.neutral_text, r.restated_from, r.wording, r.retired) for name, r in by_name(each).items()}

    assert words(copy) == words(study)


def test_an_arm_that_is_added_later_is_masked_in_earlier_findings(make_study, add_tables):
    study = restated(make_study, finding("f1", "As nightowl would say, the lock leaks."))
    Rater(study, "rater-1").rate_all(S)
    add_tables(study, "--silence", "missing", findings=[finding("f2", OTHER, arm="nightowl", case="c2")])
    deduplicate(study)

    earlier = by_name(study)["f1"]
    assert earlier.restated_from == "As [name] would say, the lock leaks." and "nightowl" not in earlier.neutral_text
    assert verdicts_once_checked(study)[S] == 1 and deduplicate(study).findings == 0
