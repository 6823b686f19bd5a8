"""Saved comments in the shapes that bots post, from the file to the card."""

import json
from pathlib import Path

import pytest

import reviewbench
from tests.runner.support import rows
from tests.support import cli, cli_error, cli_json

SAVED = Path(__file__).parent / "saved_comments"
CART = "shop/cart.py"
EMPTY = (
    "An empty cart makes len(items) zero, so mean_price raises ZeroDivisionError on the checkout page before "
    "anything has been added to it."
)


@pytest.fixture
def imported(tmp_path):
    def load(name):
        study = reviewbench.create(tmp_path / "study")
        [case] = study.add_cases(patch=SAVED / "change.diff").cases
        study.import_output(SAVED / f"{name}.json", arm="bot", case=case)
        return study

    return load


def cards(study):
    study.dedup()
    return [finding.neutral_text for finding in rows(study.store, "findings")]


@pytest.mark.parametrize(
    ("name", "status", "places"),
    [
        ("action-status/clean", "completed", []),
        ("action-status/one", "completed", [(CART, 3)]),
        ("action-status/working", "incomplete", []),
        ("action-status/error", "incomplete", []),
        ("approval-and-skip/inline", "completed", [(CART, 3)]),
        ("approval-and-skip/verdict", "completed", []),
        ("approval-and-skip/skipped", "incomplete", []),
        ("page-furniture/activity", "completed", []),
        ("page-furniture/autofix", "completed", []),
        ("page-furniture/diagram", "completed", []),
        ("page-furniture/overflow", "completed", []),
        ("path-with-lines/review", "completed", [(CART, 2)]),
        ("titled-review/control", "completed", [(CART, 3), (CART, 2)]),
        ("titled-review/titled", "completed", [(CART, 3), (CART, 2)]),
        ("table-of-findings/summary", "completed", [(CART, 2), (CART, 3)]),
        ("not-english/japanese", "completed", []),
        ("not-english/korean", "completed", [(None, None), (None, None)]),
        ("graphql/threads", "completed", [(CART, 3)]),
        ("graphql/reviews", "completed", [(CART, 3)]),
    ],
)
def test_only_claims_become_findings(imported, name, status, places):
    store = imported(name).store
    assert [run.status for run in rows(store, "runs")] == [status]
    assert [(finding.path, finding.line) for finding in rows(store, "findings")] == places
    assert places or rows(store, "left_out_passages")


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("approval-and-skip/inline", [EMPTY]),
        ("table-of-findings/summary", ["`total` shadows a module constant.", "The mean is not rounded to cents."]),
        (
            "house-phrases/comments",
            [
                "Keep prices as integers. Float division loses cents.",
                f"Guard the empty cart. {EMPTY}",
                "Round the result. The mean is not rounded to cents. Money is rounded before display.",
                'Add a docstring. The function is public and undocumented. "public functions are documented".',
            ],
        ),
    ],
)
def test_a_card_shows_the_claim_alone(imported, name, expected):
    assert cards(imported(name)) == expected


def test_a_lead_can_read_what_was_left_out_and_it_is_a_reveal(imported):
    study = imported("not-english/korean")
    assert not any("left-out" in entry.detail for entry in study.log())
    assert "수고 많으셨습니다" in cli("left-out", study.folder, "--arm", "bot")
    assert any("left-out" in entry.detail for entry in study.log())
    assert "Did you mean 'bot'" in cli_error("left-out", study.folder, "--arm", "bott")
    assert cli_json("left-out", study.folder) == json.loads(study.frames().left_out.to_json(orient="records"))


def test_passages_are_counted_stored_once_and_survive_the_private_export(imported, tmp_path):
    study = imported("not-english/korean")
    passages = study.left_out()
    again = study.import_output(SAVED / "not-english/korean.json", arm="bot", case=passages[0].case)
    assert again.notes[0].startswith("Left out 3 passages.")
    study.export(tmp_path / "private", private=True)
    copy = reviewbench.create(tmp_path / "copy")
    copy.import_tables(tmp_path / "private")
    assert copy.left_out() == study.left_out() == passages
