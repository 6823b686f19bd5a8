"""Linters' defaults, and checkouts that lack something."""

import json
import signal
import sys

import pytest

from reviewbench.domain.protocol.study_toml import parse_protocol
from reviewbench.runner.processes import birth_of
from tests.runner.support import Repository, cases, edit_protocol, rows, script_arm, start_runner, wait_until
from tests.runner.test_commands import printing, sarif
from tests.support import cli, cli_error

RUFF = '[arms.lint]\ncommand = ["ruff", "check", "--select", "F", "--output-format", "sarif", "{files}"]\n'
CLEAN = """print('{"findings": []}')"""
PATCH = "--- a/app.py\n+++ b/app.py\n@@ -1 +1,2 @@\n import os\n+import sys\n"


def pointer(digit):
    return f"version https://git-lfs.github.com/spec/v1\noid sha256:{digit * 64}\nsize 12345\n"


@pytest.fixture
def repository(tmp_path):
    repository = Repository(tmp_path / "repo")
    repository.commit({"app.py": "import os\n", "old.py": "import re\n"})
    return repository


def freeze(study, repository, name="c1"):
    cli("case", study.folder, "--repo", repository.folder, "--base", "HEAD~", "--head", "HEAD", "--id", name)


@pytest.fixture
def run_on(repository, make_study):
    def run(arm):
        study = make_study(protocol=f"repetitions = 1\n{arm}")
        freeze(study, repository)
        cli("run", study.folder)
        return study

    return run


def places(study):
    return [(finding.path, finding.line) for finding in rows(study, "findings")]


@pytest.mark.parametrize("arm", [RUFF, RUFF.replace(', "{files}"', "")], ids=["changed files", "whole repository"])
def test_a_linter_reports_only_on_its_language_and_on_the_change(repository, run_on, arm):
    repository.commit({"app.py": "import os\nimport sys\n", "Makefile": "all:\n\tcc x\n", "ci.yml": "on: a b\n"})
    assert places(run_on(arm)) == [("app.py", 2)]


@pytest.mark.parametrize("arm", [RUFF, script_arm("sys.exit(2)", "{files}", more='files = ["*.go"]')])
def test_a_linter_with_no_file_to_read_completes_and_is_not_yet_proven(repository, run_on, arm):
    repository.commit({"Makefile": "all:\n\tcc x\n"})
    study = run_on(arm)
    assert ([(run.status, run.seconds) for run in rows(study, "runs")], places(study)) == ([("completed", None)], [])
    edit_protocol(study, '"{files}"', '"--mended", "{files}"')
    assert "starts afresh" in cli("run", study.folder)


def test_an_arm_keeps_the_scope_that_its_earlier_runs_had(repository, run_on):
    repository.commit({"app.py": "import os\nimport sys\n"})
    study = run_on(RUFF + 'scope = "all"')
    # As an earlier release recorded an arm with no scope.
    assert "scope" not in json.loads(rows(study, "runs")[0].configuration)
    edit_protocol(study, 'scope = "all"', "")
    edit_protocol(study, "repetitions = 1", "repetitions = 2")
    cli("run", study.folder)
    assert places(study) == [("app.py", 1), ("app.py", 2)] * 2
    edit_protocol(study, "command =", 'scope = "changed_lines"\ncommand =')
    assert "has changed since its earlier runs (scope)" in cli_error("run", study.folder)


def test_stating_the_widest_scope_leaves_the_protocols_hash_as_it_was():
    assert parse_protocol(RUFF + 'scope = "all"').hash() == parse_protocol(RUFF).hash()
    assert parse_protocol(RUFF + 'scope = "changed_files"').hash() != parse_protocol(RUFF).hash()


def test_a_linters_default_scope_is_recorded(repository, run_on):
    repository.commit({"app.py": "import os\nimport sys\n"})
    study = run_on(RUFF)
    edit_protocol(study, "command =", 'scope = "changed_lines"\ncommand =')
    assert "Nothing to run" in cli("run", study.folder)
    edit_protocol(study, "changed_lines", "all")
    assert "(scope)" in cli_error("run", study.folder)


@pytest.mark.parametrize(
    ("arm", "status"),
    [
        (RUFF, "incomplete"),
        (printing(), "incomplete"),
        (script_arm(CLEAN, "claude"), "incomplete"),
        (script_arm(CLEAN, more="needs_checkout = true"), "incomplete"),
        (script_arm(CLEAN, "claude", more="needs_checkout = false"), "completed"),
        (printing(sarif(), more="needs_checkout = false"), "completed"),
        (script_arm(CLEAN), "completed"),
    ],
    ids=range(7),
)
def test_a_run_on_a_bare_patch_records_what_it_lacked(study_of, arm, status):
    study = study_of(arm, cases=cases(diff=PATCH))
    cli("run", study.folder)
    [run] = rows(study, "runs")
    assert (run.status, run.checkout_gaps, places(study)) == (status, "the repository and 1 changed file", [])


def test_a_case_from_a_private_export_has_only_its_changed_files(repository, run_on, make_study, tmp_path):
    repository.commit({"app.py": "import os\nimport sys\n"})
    cli("export", run_on(RUFF).folder, tmp_path / "private", "--private")
    study = make_study()
    cli("import", study.folder, tmp_path / "private")
    edit_protocol(study, "repetitions = 1", "repetitions = 2")
    cli("run", study.folder)
    assert [run.checkout_gaps for run in rows(study, "runs")] == [None, "the rest of the repository"]
    assert places(study) == [("app.py", 2)] * 2


@pytest.mark.parametrize(
    ("changed", "status"), [("app.py", "completed"), ("a.bin", "incomplete"), ("lib", "incomplete")]
)
def test_submodules_and_lfs_files_are_gaps(repository, run_on, changed, status):
    library = Repository(repository.folder / "lib")
    library.commit({"x": "1"})
    repository.commit({".gitattributes": "*.bin filter=lfs\n", "a.bin": pointer("1")})
    if changed == "lib":
        library.commit({"x": "2"})
    repository.commit({} if changed == "lib" else {changed: pointer("2") if changed == "a.bin" else "x = 1\n"})
    [run] = rows(run_on(script_arm(CLEAN, more="needs_checkout = true")), "runs")
    assert (run.status, run.checkout_gaps) == (status, "1 submodule and 1 Git LFS file")


def test_a_pruned_commit_costs_only_its_own_case(repository, make_study):
    study = make_study(protocol=f"repetitions = 1\n{script_arm(CLEAN)}")
    for name in ("kept", "pruned"):
        repository.commit({"app.py": name})
        freeze(study, repository, name)
    repository.git("reset", "--hard", "HEAD~")
    repository.git("reflog", "expire", "--expire=now", "--all")
    repository.git("prune")
    assert "skips 1 case with a commit that is gone" in cli("run", study.folder)
    assert [run.status for run in rows(study, "runs")] == ["completed"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_closing_the_terminal_ends_the_arm(study_of, tmp_path):
    mark = tmp_path / "pid"
    study = study_of(script_arm("import time; os.symlink(str(os.getpid()), sys.argv[1]); time.sleep(60)", str(mark)))
    before = signal.signal(signal.SIGHUP, signal.SIG_DFL)
    runner = start_runner(study)
    signal.signal(signal.SIGHUP, before)
    wait_until(mark.is_symlink)
    runner.send_signal(signal.SIGHUP)
    runner.communicate(timeout=30)
    assert [run.exclusion_reason for run in rows(study, "runs")] == ["interrupted"]
    wait_until(lambda: birth_of(int(mark.readlink().name)) is None)


def test_saved_output_takes_the_scope_of_its_arms_earlier_runs(study_of, tmp_path):
    study = study_of(script_arm(CLEAN, more='scope = "changed_files"'), cases=cases(2))
    cli("run", study.folder, "--case", "c1")
    edit_protocol(study, 'scope = "changed_files"', "")
    findings = [{"text": f"A fault in {path}.", "path": path} for path in ("app.py", "other.py")]
    (tmp_path / "out.json").write_text(json.dumps({"findings": findings}))
    cli("import", study.folder, tmp_path / "out.json", "--arm", "tool", "--case", "c2")
    assert [finding.path for finding in rows(study, "findings")] == ["app.py"]
