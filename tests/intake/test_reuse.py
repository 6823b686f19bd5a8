import pytest

from reviewbench.concerns.proposing.likeness import near_misses
from tests.rating.simulated import Rater
from tests.runner.support import rows
from tests.support import S, U, cli, cli_error, cli_json, finding, rating

LEAK = "The file opened in load is never closed."
LEAK_AGAIN = "The file opened in load is never closed, so its handle leaks."
FALSE, NEW = "Concurrent callers deadlock on the mutex.", "Pagination skips the final row."
CASE = {"case": "c1", "head": "abc1234"}


@pytest.fixture
def earlier(make_study):
    study = make_study(
        1,
        cases=[CASE],
        references=[{"case": "c1", "reference": "r1", "text": "A handle leaks."}],
        findings=[finding("f1", LEAK), finding("f2", FALSE), finding("f3", "Nobody raises this again.")],
        ratings=[rating("f1", "rater-1", S), rating("f2", "rater-1", U), rating("f3", "rater-1", S)],
        matches=[{"finding": "f1", "reference": "r1"}, {"finding": "f2"}, {"finding": "f3"}],
    )
    cli("dedup", study.folder)
    return study


def follow_up_findings():
    return [finding(f"f{number}", text, arm="omega") for number, text in enumerate([LEAK_AGAIN, FALSE, NEW], 1)]


def test_only_new_claims_need_rating_and_old_ones_only_matching(earlier, make_study, add_tables, tmp_path):
    study = make_study(1)
    assert "Reused 3 concerns, and took 1 case" in cli("reuse", study.folder, earlier.folder)
    assert "Reused 0 concerns" in cli("reuse", study.folder, earlier.folder)
    add_tables(study, findings=follow_up_findings())
    cli("dedup", study.folder)

    rater = Rater(study, "rater-1")
    assert [card.claim for card in rater.rate_all(S)] == [NEW]
    assert cli_json("report", study.folder)["arms"]["omega"]["published"]["pending"] == 1
    rater.save(rater.open())

    report, status = cli_json("report", study.folder), cli_json("status", study.folder)
    assert list(report["arms"]) == ["omega"]
    assert (report["arms"]["omega"]["precision"]["value"], report["arms"]["omega"]["recall"]["value"]) == (2 / 3, 1)
    assert (report["size"]["reused_concerns"], report["size"]["concerns"]) == (2, 3)
    assert "reused from an earlier study: 2 of 3" in cli("report", study.folder)
    assert [status[name] for name in ("findings", "concerns", "ratings")] == [3, 3, 1]

    cli("export", study.folder, tmp_path / "private", "--private")
    copy = make_study()
    cli("import", copy.folder, tmp_path / "private")
    assert cli_json("report", copy.folder) == report


def test_a_follow_up_that_needs_more_raters_asks_only_about_concerns_that_it_raised(earlier, make_study, add_tables):
    study = make_study(2, cases=[CASE], findings=[finding("f1", FALSE, arm="omega")])
    cli("reuse", study.folder, earlier.folder)
    cli("dedup", study.folder)
    assert Rater(study, "rater-1").deck() == []
    assert [card.claim for card in Rater(study, "rater-2").deck()] == [FALSE]


def test_verdicts_never_cross_to_a_different_change(earlier, make_study):
    moved = make_study(1, cases=[CASE | {"head": "def5678"}], findings=follow_up_findings())
    assert "frozen change or context differs, such as c1.\nReused 0" in cli("reuse", moved.folder, earlier.folder)
    unrelated = make_study(1, cases=[{"case": "c9"}])
    assert "no case id in common" in cli_error("reuse", unrelated.folder, earlier.folder)
    assert "this same study" in cli_error("reuse", earlier.folder, earlier.folder)


def test_a_holdout_that_was_revealed_is_used_in_the_follow_up(earlier, make_study, add_tables):
    add_tables(earlier, cases=[{"case": "c1", "split": "holdout"}])
    cli("report", earlier.folder)
    study = make_study(1)
    cli("reuse", study.folder, earlier.folder)
    add_tables(study, findings=follow_up_findings())
    assert "holdout_used" in [caveat["code"] for caveat in cli_json("report", study.folder)["validity"]]


def test_unchanged_words_do_not_go_back_to_a_matcher_because_one_finding_is_new(make_study, add_tables):
    alike = ["The cache key omits the tenant id.", "The cache never evicts an entry for a deleted tenant id."]
    restated = {"neutral_text": "A handle leaks in load.", "restated_from": LEAK}
    earlier = make_study(
        1,
        cases=[CASE],
        findings=[finding("f0", LEAK, concern="k0", **restated)]
        + [finding(f"f{number}", text, concern=f"k{number}") for number, text in enumerate(alike, 1)],
        ratings=[rating(f"f{number}", "rater-1", S) for number in range(3)],
    )
    cli("dedup", earlier.folder)
    assert len(near_misses([[row] for row in rows(earlier, "findings")])) == 1
    study = make_study(1)
    cli("reuse", study.folder, earlier.folder)
    add_tables(study, findings=[finding(f"g{n}", text, arm="omega") for n, text in enumerate([LEAK, *alike, NEW])])
    cli("dedup", study.folder)

    rater = Rater(study, "rater-2")
    assert [card.claim for card in rater.rate_all(S)] == [NEW]
    screen = rater.open()
    assert screen.near_misses == []
    assert [each.claim for each in screen.wordings.values() if each.originals or not each.confirmed] == []


def test_matches_are_reused_though_nobody_had_rated(make_study, add_tables):
    earlier = make_study(
        1,
        cases=[CASE],
        references=[{"case": "c1", "reference": "r1", "text": "A handle leaks."}],
        findings=[finding("f1", LEAK, concern="k1")],
        matches=[{"finding": "f1", "reference": "r1"}],
    )
    study = make_study(1)
    cli("reuse", study.folder, earlier.folder)
    add_tables(study, findings=[finding("g1", LEAK, arm="omega")])
    cli("dedup", study.folder)
    rater = Rater(study, "rater-1")
    assert (len(rater.rate_all(S)), rater.open()) == (1, None)
    assert cli_json("report", study.folder)["arms"]["omega"]["recall"]["value"] == 1
