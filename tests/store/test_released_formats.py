"""Each file in formats/ is the same small study, with simulated ratings, as the release of that format stored it."""

import pytest

from reviewbench.store.engine import stored_format
from reviewbench.store.study_store import Store
from tests.rating.simulated import Rater
from tests.store.stored_studies import FORMATS, assert_holds_every_row
from tests.support import cli_json


def test_this_format_has_a_stored_study():
    assert (FORMATS / f"{stored_format.FORMAT}.db").is_file()


@pytest.mark.parametrize("stored", sorted(FORMATS.glob("*.db")), ids=lambda path: path.stem)
def test_a_stored_study_opens_whole(stored, tmp_path):
    study = Store.restore(stored, tmp_path / "study")
    assert_holds_every_row(study, stored)

    report = cli_json("report", study.folder)
    figures = {
        name: (arm["precision"]["value"], arm["recall"]["value"], arm["cost_usd"])
        for name, arm in report["arms"].items()
    }
    assert figures == {"alpha": (1 / 2, 1, 0.25), "omega": (2 / 3, 1, 0.625)}
    assert report["agreement"]["observed"] == 3 / 4
    assert report["rubric"]["arms"]["alpha"]["criteria"]["accuracy"]["mean"]["value"] == 4
    assert any("A lower floor." in caveat["sentence"] for caveat in report["validity"])
    assert [bool(past.locked) for past in Rater(study, "simulated-1").history()] == [True] * 4
