"""The labels that take few keys, and a study's own categories."""

import pytest

import reviewbench
from reviewbench.concerns.dedup import deduplicate
from reviewbench.store.events import read_events
from tests.rating.simulated import Rater, concerns_study, rating_rows, verdicts
from tests.support import S, U, cli, cli_error, cli_json, finding, rating

OWN = '[rating]\ncategories = { wombat-safety = "Runtime" }'
DIFF = "--- a/a.py\n+++ b/a.py\n@@ -1,3 +1,4 @@\n one\n-two\n+deux\n+zwei\n three\n"


def test_origin_is_preselected_only_where_the_change_wrote_the_cited_lines(make_study):
    places = {
        "Added.": ({"line": 3}, "introduced"),
        "A range that holds an added line.": ({"line": 1, "end_line": 4}, "introduced"),
        "Removed.": ({"line": 2, "side": "left"}, "introduced"),
        "Context.": ({"line": 4}, None),
        "Context, before.": ({"line": 3, "side": "left"}, None),
        "The whole file.": ({}, None),
        "Another file.": ({"path": "b.py", "line": 2}, None),
    }
    rows = [finding(text, text, concern=text, **{"path": "a.py"} | place) for text, (place, _) in places.items()]
    study = make_study(cases=[{"case": "c1", "diff": DIFF}], findings=rows)
    deduplicate(study)
    dealt = {card.claim: card.origin for card in Rater(study, "rater-1").deck()}
    assert dealt == {text: origin for text, (_, origin) in places.items()}


def test_a_trifle_is_minor_and_a_text_that_is_no_claim_counts_only_as_that(make_study):
    study = concerns_study(make_study, 3, raters=1)
    rater = Rater(study, "rater-1")
    trifle, praise, false = rater.deck()
    rater.rate(trifle, S, category="cosmetic", severity="low", origin=None)
    rater.rate(praise, "not_a_claim")
    rater.rate(false, U)
    assert verdicts(study) == {S: 1, U: 1, "not_a_claim": 1}
    assert "1 not a claim" in cli("status", study.folder)
    arm = cli_json("report", study.folder)["arms"]["alpha"]
    figures = [arm[name]["value"] for name in ("precision", "minor_per_case", "yield")]
    assert (figures, arm["not_a_claim"]) == ([0.5, 1, 0], 1)


def test_a_practice_card_can_teach_what_is_not_a_claim(make_study):
    protocol = '[[rating.calibration]]\nclaim = "Nice work."\nverdict = "Not a claim"'
    study = concerns_study(make_study, 1, protocol=protocol)
    rater = Rater(study, "rater-1")
    rater.rate(rater.deck()[0], "not_a_claim")
    with study.read() as connection:
        assert [event.detail["correct"] for event in read_events(connection, "calibration")] == [True]


@pytest.fixture
def categorised(make_study):
    study = concerns_study(make_study, 2, raters=1, protocol=OWN)
    rater = Rater(study, "rater-1")
    first, second = sorted(rater.deck(), key=lambda card: card.claim)
    assert first.own_categories == {"wombat-safety": "runtime"}
    rater.rate(first, S, category=None, own_category="wombat-safety")
    rater.rate(second, S, category="test")
    return study


def categories(study):
    return sorted((row.category, row.own_category) for row in rating_rows(study))


def test_an_own_category_counts_as_its_standard_one_and_is_in_the_frames(categorised):
    assert categories(categorised) == [("runtime", "wombat-safety"), ("test", None)]
    frames = reviewbench.open(categorised.folder).frames()
    for frame in (frames.findings, frames.concerns, frames.ratings):
        pairs = frame[["category", "own_category"]].fillna("").to_numpy().tolist()
        assert sorted(pairs) == [["runtime", "wombat-safety"], ["test", ""]]


def test_an_own_category_is_exported_privately_and_reused_but_never_published(categorised, make_study, tmp_path):
    copy, follow_up = make_study(1), make_study(1)
    cli("export", categorised.folder, tmp_path / "private", "--private")
    cli("import", copy.folder, tmp_path / "private")
    cli("reuse", follow_up.folder, categorised.folder)
    assert categories(copy) == categories(follow_up) == categories(categorised)
    cli("export", categorised.folder, tmp_path / "public")
    published = [path.read_text() for path in (tmp_path / "public").iterdir()]
    assert published and not any("wombat" in text for text in published)


def test_an_own_category_needs_a_standard_one_and_a_name_of_its_own(make_study, add_tables):
    study = concerns_study(make_study, 1)
    refusal = add_tables(study, run=cli_error, ratings=[rating("f1-1", "rater-1", S, own_category="security")])
    assert "needs a category" in refusal
    (study.folder / "study.toml").write_text('[rating]\ncategories = { Test = "runtime" }')
    assert "is a standard category" in cli_error("status", study.folder)
