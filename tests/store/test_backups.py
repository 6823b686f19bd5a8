import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from reviewbench.store.engine import stored_format
from reviewbench.store.engine.postgres import URL_VARIABLE
from reviewbench.store.study_store import Store
from tests.rating.simulated import Rater, concerns_study, rating_rows
from tests.support import S, U, cli, cli_error, cli_json, postgres_only


def test_a_restored_backup_gives_the_same_report_and_links_still_work(make_study, tmp_path):
    study = concerns_study(make_study, 4, raters=1)
    rater = Rater(study, "rater-1")
    first, second, third, _ = rater.deck()
    rater.rate(first, U, replaces=rater.rate(first, S))
    rater.rate(second, S)
    cli("backup", study.folder, tmp_path / "copy.db")
    cli("restore", tmp_path / "copy.db", tmp_path / "restored")
    assert cli_json("report", tmp_path / "restored") == cli_json("report", study.folder)

    rater.study = Store.open(tmp_path / "restored")
    rater.rate(third, U)
    assert (len(rating_rows(rater.study, current=False)), len(rating_rows(study, current=False))) == (4, 3)


def test_a_backup_taken_while_raters_work_holds_every_rating_saved_before_it(make_study, tmp_path):
    study = concerns_study(make_study, 60, raters=1)
    with ThreadPoolExecutor() as pool:
        rating = pool.submit(Rater(study, "rater-1").rate_all, U)
        taken = []
        while not rating.done() and len(taken) < 4:
            taken.append((len(rating_rows(study)), study.back_up()))
    assert len(rating.result()) == len(rating_rows(study)) == 60
    for number, (saved_before, backup) in enumerate(taken):
        status = cli_json("status", Store.restore(backup, tmp_path / f"restored-{number}").folder)
        assert status["verdicts"][U] == status["ratings"] >= saved_before


def test_nothing_is_overwritten_and_a_bad_backup_leaves_nothing(make_study, tmp_path):
    study, backup = make_study(), tmp_path / "backup.db"
    (study.folder / "study.toml").write_text("a half-edited protocol does not stop a backup")
    cli("backup", study.folder, backup)
    assert "never overwrites" in cli_error("backup", study.folder, backup)
    assert "already holds a study" in cli_error("restore", backup, study.folder)
    (tmp_path / "cut.db").write_bytes(backup.read_bytes()[:20_000])
    (tmp_path / "empty.db").touch()
    for name, cause in [("cut.db", "malformed"), ("empty.db", "not a ReviewBench backup"), ("none.db", "no such file")]:
        assert cause in cli_error("restore", tmp_path / name, tmp_path / "restored")
        assert not (tmp_path / "restored").exists()


def test_a_study_is_backed_up_before_it_is_migrated(make_study, tmp_path, monkeypatch):
    study = concerns_study(make_study, 2)
    stored = stored_format.FORMAT
    migrations = shutil.copytree(stored_format.MIGRATIONS, tmp_path / "migrations")
    (migrations / "versions/9998_next.py").write_text(
        f'from alembic import op\nrevision = "9998"\ndown_revision = "{stored}"\n'
        'def upgrade():\n    op.execute("ALTER TABLE cases ADD COLUMN added TEXT")\n'
    )
    monkeypatch.setattr(stored_format, "MIGRATIONS", migrations)
    monkeypatch.setattr(stored_format, "FORMAT", "9998")
    with Store.open(study.folder).read() as connection:
        assert stored_format.readable_format(connection) == "9998"
    (backup,) = (study.folder / "backups").iterdir()
    with closing(sqlite3.connect(backup)) as before:
        assert before.execute("SELECT version_num FROM alembic_version").fetchall() == [(stored,)]
        assert before.execute("SELECT count(*) FROM findings").fetchall() == [(2,)]


@postgres_only
def test_a_study_moves_between_the_two_databases_and_is_never_in_both(make_study, tmp_path, monkeypatch):
    shared = concerns_study(make_study, 3, raters=1)
    Rater(shared, "rater-1").rate_all(S)
    report, backup = cli_json("report", shared.folder), shared.back_up()
    with monkeypatch.context() as patch:
        patch.delenv(URL_VARIABLE)
        assert "keeps its records in PostgreSQL" in cli_error("status", shared.folder)
        cli("restore", backup, tmp_path / "local")
        assert cli_json("report", tmp_path / "local") == report
    assert "keeps its records in study.db" in cli_error("status", tmp_path / "local")


@postgres_only
def test_another_machines_copy_of_the_folder_follows_a_change_to_the_protocol(make_study, tmp_path):
    study = concerns_study(make_study, 1)
    elsewhere = shutil.copytree(study.folder, tmp_path / "elsewhere")
    (study.folder / "study.toml").write_text("raters = 3")
    study.sync_protocol()
    assert Store.open(elsewhere).protocol.raters == 3
    assert (elsewhere / "study.toml").read_text() == "raters = 3"


def test_a_bad_database_url_is_named_without_its_password(tmp_path, monkeypatch):
    for url, cause in [
        ("mysql://u:hunter2@x/db", "must look like"),
        ("postgresql://u:hunter2@/db?host=" + str(tmp_path), "PostgreSQL"),
    ]:
        monkeypatch.setenv(URL_VARIABLE, url)
        message = cli_error("init", tmp_path / "study")
        assert cause in message
        assert "hunter2" not in message
        assert not (tmp_path / "study").exists()
