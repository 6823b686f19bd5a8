"""Each file in formats/ is the same small study, with simulated ratings, as the release of that format stored it."""

from pathlib import Path

import pytest
from sqlalchemy import func, select

from reviewbench.store import tables
from reviewbench.store.engine import stored_format
from reviewbench.store.study_store import Store
from tests.rating.simulated import Rater
from tests.support import cli_json

FORMATS = Path(__file__).parent / "formats"
ROWS = {
    "cases": 1,
    "source_files": 1,
    "case_references": 1,
    "runs": 3,
    "raw_outputs": 1,
    "findings": 6,
    "concerns": 5,
    "placements": 8,
    "matches": 5,
    "ratings": 10,
    "rubric_scores": 1,
    "machine_answers": 1,
    "exposures": 1,
    "people": 3,
    "links": 3,
    "events": 11,
}


def test_this_format_has_a_stored_study():
    assert (FORMATS / f"{stored_format.FORMAT}.db").is_file()


@pytest.mark.parametrize("stored", sorted(FORMATS.glob("*.db")), ids=lambda path: path.stem)
def test_a_stored_study_opens_whole(stored, tmp_path):
    study = Store.restore(stored, tmp_path / "study")
    with study.read() as connection:
        counts = {
            name: connection.scalar(select(func.count()).select_from(tables.metadata.tables[name])) for name in ROWS
        }
    assert counts == ROWS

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
