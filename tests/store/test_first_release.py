"""What the first release (commit 4824d83) wrote still opens whole.

formats/0001-release.zip holds one made-up study as that release's commands left it: the folder, a backup, a private
export and `report --json`. It has a command arm, an adoption rule, one look taken and simulated ratings.
"""

import json
import shutil
from operator import itemgetter

import pytest

from reviewbench.domain.vocabulary import EventKind
from reviewbench.store.events import read_events
from reviewbench.store.stored_protocol import stored_protocol
from reviewbench.store.study_store import Store
from tests.store.stored_studies import FORMATS, assert_holds_every_row
from tests.support import cli, cli_json, read_csv, sqlite_only

FIGURES = ("size", "arms", "comparisons", "agreement")


@pytest.fixture
def released(tmp_path):
    shutil.unpack_archive(FORMATS / "0001-release.zip", tmp_path / "released")
    return tmp_path / "released"


def numbers(tree, path=()):
    """Every number in a report, by its place. Sentences are left out."""
    if isinstance(tree, dict | list):
        branches = tree.items() if isinstance(tree, dict) else enumerate(tree)
        return {place: leaf for key, branch in branches for place, leaf in numbers(branch, (*path, key)).items()}
    return {path: tree} if isinstance(tree, int | float) else {}


def assert_reports_as_released(folder, released):
    report = json.loads((released / "report.json").read_text(encoding="utf-8"))
    expected, found = numbers({part: report[part] for part in FIGURES}), numbers(cli_json("report", folder))
    # The paired cost has come to include excluded attempts.
    expected = {place: value for place, value in expected.items() if place[:3] != ("comparisons", "scripted", "cost")}
    assert {place: found.get(place) for place in expected} == pytest.approx(expected)
    with Store.open(folder).read() as connection:
        assert read_events(connection, EventKind.AMENDMENT) == []
        assert stored_protocol(connection).adoption.recall_margin is not None
        assert [look.detail["families"] for look in read_events(connection, EventKind.LOOK)] == [5]


@sqlite_only
def test_its_study_folder_opens_whole_and_has_nothing_to_run_again(released, tmp_path):
    original = shutil.copy(released / "study/study.db", tmp_path)
    assert_holds_every_row(Store.open(released / "study"), original)
    assert_reports_as_released(released / "study", released)
    cli("run", released / "study")
    assert_reports_as_released(released / "study", released)


def test_its_backup_is_restored_whole_and_left_as_it_was(released, tmp_path):
    before = (released / "backup.db").read_bytes()
    cli("restore", released / "backup.db", tmp_path / "restored")
    assert_holds_every_row(Store.open(tmp_path / "restored"), released / "backup.db")
    assert_reports_as_released(tmp_path / "restored", released)
    assert (released / "backup.db").read_bytes() == before


def test_its_private_export_is_imported_whole(released, tmp_path):
    cli("init", tmp_path / "copy")
    cli("import", tmp_path / "copy", released / "private")
    assert_reports_as_released(tmp_path / "copy", released)

    cli("export", tmp_path / "copy", tmp_path / "again", "--private")
    for kind in ("cases", "references", "runs", "findings", "matches", "ratings"):
        expected, found = (read_csv(folder / f"{kind}.csv") for folder in (released / "private", tmp_path / "again"))
        cells = itemgetter(*expected[0])
        assert sorted(map(cells, found)) == sorted(map(cells, expected)), kind
