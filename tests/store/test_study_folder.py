import shutil
import subprocess
import sys

import pytest

from reviewbench.store.engine.database_location import DATABASE_FILE, POINTER_FILE, TRACE_FOLDER
from reviewbench.study import Study
from tests.rating.simulated import concerns_study
from tests.runner.support import Repository, rows, script_arm
from tests.support import ON_POSTGRES, cli, cli_error, cli_json, finding, sqlite_only, write_tables

PATCH = "diff --git a/a.py b/a.py\n--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-one\n+two\n"
READS_BOTH = script_arm("print(json.dumps({'findings': [open('a.py').read() + open('b.py').read()]}))")
DIE_AFTER = """
import os, sys
from reviewbench.store import study_store
from reviewbench.study import Study
owner = study_store.backups if sys.argv[1] == "copy_database" else study_store
step = getattr(owner, sys.argv[1])
setattr(owner, sys.argv[1], lambda *arguments: (step(*arguments), os._exit(9)))
Study.restore(*sys.argv[2:])
"""


def test_a_missing_database_is_not_made_again(make_study):
    study = concerns_study(make_study, 1)
    study.engine.dispose()
    file = study.folder / (POINTER_FILE if ON_POSTGRES else DATABASE_FILE)
    aside = file.rename(study.folder.parent / "aside")
    assert f"{file.name} is missing" in cli_error("status", study.folder)
    assert not file.exists()
    aside.rename(file)
    assert cli_json("status", study.folder)["concerns"] == 1


@sqlite_only
def test_an_emptied_database_and_a_lone_journal_are_losses_too(make_study):
    study = make_study()
    study.engine.dispose()
    (study.folder / DATABASE_FILE).write_bytes(b"")
    assert "has held a study's records" in cli_error("status", study.folder)
    (study.folder / DATABASE_FILE).unlink()
    shutil.rmtree(study.folder / TRACE_FOLDER)
    (study.folder / "study.db-journal").touch()
    assert "has held a study's records" in cli_error("status", study.folder)


@sqlite_only
def test_a_lost_protocol_is_taken_from_the_database_as_the_message_says(make_study, tmp_path):
    study = concerns_study(make_study, 1)
    (study.folder / "study.toml").unlink()
    assert f"reviewbench restore {study.folder / DATABASE_FILE}" in cli_error("status", study.folder)
    cli("restore", study.folder / DATABASE_FILE, tmp_path / "again")
    assert cli_json("status", tmp_path / "again")["concerns"] == 1


@sqlite_only
@pytest.mark.parametrize("by_hand", [False, True])
def test_git_takes_no_results_and_a_clone_starts_a_new_study(tmp_path, by_hand):
    repository = Repository(tmp_path / "repo")
    repository.commit({"a.py": "one\n", "study/.gitignore": "notes.txt", "study/prompt.md": "Review it."})
    folder = repository.folder / "study"
    if by_hand:
        (folder / "study.toml").write_text("raters = 1\n")
    else:
        cli("init", folder)
    (folder / "notes.txt").write_text("private")
    (tmp_path / "c1.diff").write_text(PATCH)
    cli("case", folder, "--patch", tmp_path / "c1.diff", "--repo", repository.folder, "--base", "main")
    cli("import", folder, write_tables(folder, findings=[finding("f1")]) / "findings.csv")
    cli("backup", folder)
    repository.commit({})
    assert repository.git("ls-files", "study").split() == ["study/.gitignore", "study/prompt.md", "study/study.toml"]

    repository.git("clone", "-q", ".", str(tmp_path / "clone"))
    assert cli_json("status", tmp_path / "clone/study")["concerns"] == 0
    assert (tmp_path / "clone/study/.gitignore").read_text() == (folder / ".gitignore").read_text()


@pytest.mark.parametrize("step", ["open_database", "copy_database", "replace_file"])
def test_a_killed_restore_can_be_run_again(make_study, tmp_path, step):
    backup, folder = concerns_study(make_study, 2).back_up(), tmp_path / "restored"
    assert subprocess.run([sys.executable, "-c", DIE_AFTER, step, backup, folder], check=False).returncode == 9
    assert "did not finish. Run it again" in cli_error("status", folder)
    cli("restore", backup, folder)
    assert cli_json("status", folder)["concerns"] == 2


@pytest.fixture
def patched(make_study, tmp_path):
    repository = Repository(tmp_path / "repo")
    repository.commit({"a.py": "one\n", "b.py": "other\n"})
    (tmp_path / "p.diff").write_text(PATCH)
    study = make_study(protocol=f"repetitions = 1\n{READS_BOTH}")
    cli("case", study.folder, "--patch", tmp_path / "p.diff", "--repo", repository.folder, "--base", "main")
    study.engine.dispose()
    return study


def test_a_moved_study_keeps_its_patch_cases(patched, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    moved = patched.folder.rename(tmp_path / "elsewhere/renamed")
    cli("run", moved)
    assert [each.text for each in rows(Study.open(moved).store, "findings")] == ["two\nother"]


def test_a_follow_up_does_not_need_the_earlier_studys_folder(patched, make_study):
    later = make_study(protocol=f"repetitions = 1\n{READS_BOTH}")
    cli("reuse", later.folder, patched.folder)
    shutil.rmtree(patched.folder)
    cli("run", later.folder)
    assert [each.text for each in rows(later, "findings")] == ["two\nother"]
