from reviewbench.analysis.snapshot.snapshot_reading import read_snapshot
from reviewbench.analysis.snapshot.snapshot_updating import read_again
from tests.rating.simulated import Rater, concerns_study
from tests.support import S, U, finding


def test_only_answers_leave_the_findings_unread_and_the_figures_are_right_either_way(make_study, add_tables):
    study = concerns_study(make_study, 3, raters=1)
    rater = Rater(study, "rater-1")
    first, second, third = rater.deck()
    readings = [read_again(study, None)]

    def is_quick():
        readings.append(read_again(study, readings[-1]))
        assert readings[-1].snapshot == read_snapshot(study) != readings[-2].snapshot
        return readings[-1].snapshot.findings is readings[-2].snapshot.findings

    given = rater.rate(first, S)
    rater.rate(second, U)
    assert is_quick()
    rater.rate(first, action="undo", replaces=given)
    assert is_quick()
    rater.rate(first, action="flag")
    assert is_quick()
    given = rater.rate(third, "not_a_claim")
    assert not is_quick()
    rater.rate(third, U, replaces=given)
    assert not is_quick()
    add_tables(study, findings=[finding("late", case="c9")])
    assert not is_quick()
