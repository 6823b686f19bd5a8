import shutil

from reviewbench.concerns import dedup
from reviewbench.store.study_store import Store
from tests.benchmarks.studies import write_study_tables
from tests.support import cli, cli_json, sqlite_only


@sqlite_only
def test_several_processes_propose_what_one_does(make_study, tmp_path, monkeypatch):
    study = make_study()
    cli("import", study.folder, write_study_tables(tmp_path / "tables", 150))
    copy = Store.open(shutil.copytree(study.folder, tmp_path / "copy"))
    monkeypatch.setattr(dedup, "_BATCH_FINDINGS", 30)
    result = dedup.deduplicate(study, parallel=True)
    assert result == dedup.deduplicate(copy)
    assert result.findings == 150 and result.proposed > 0
    assert cli_json("report", study.folder) == cli_json("report", copy.folder)
