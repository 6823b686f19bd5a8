import os

import pytest

from reviewbench.runner.dispatch.running import Runner
from reviewbench.runner.run_plan import make_plan
from reviewbench.store.engine.postgres import URL_VARIABLE
from tests.runner.support import cases, rows, script_arm, start_runner
from tests.support import cli, sqlite_only

NAMES = "print(json.dumps({'findings': list(os.environ)}))"


def variables_seen(study):
    Runner(make_plan(study)).run()
    return {finding.text for finding in rows(study, "findings")}


@pytest.mark.parametrize("kind", ["command", "python"])
def test_no_program_inherits_the_way_to_the_database(study_of, monkeypatch, kind):
    study = study_of(script_arm(NAMES) if kind == "command" else '[arms.f]\nkind = "python"\nfunction = "f.py:f"')
    (study.folder / "f.py").write_text("import os\ndef f(case): return list(os.environ)")
    # The study is already open, so on SQLite nothing connects to this.
    for name, value in {URL_VARIABLE: "postgresql://", "PGPASSWORD": "pass-123", "PGAPPNAME": "a", "KEPT": "1"}.items():
        monkeypatch.setenv(name, os.environ.get(name, value))
    seen = variables_seen(study)
    assert "KEPT" in seen
    assert not {name for name in seen if name == URL_VARIABLE or name.startswith("PG")}


@sqlite_only
def test_postgres_variables_are_inherited_where_the_study_does_not_use_them(study_of, monkeypatch):
    monkeypatch.setenv("PGAPPNAME", "mine")
    assert "PGAPPNAME" in variables_seen(study_of(script_arm(NAMES)))


def test_two_processes_with_many_jobs_never_do_one_run_twice(study_of, tmp_path):
    (started := tmp_path / "started").mkdir()
    code = """
        import time
        folder, runner = sys.argv[1], os.getppid()
        open(os.path.join(folder, f"{runner} {sys.argv[2]} {os.getpid()}"), "x").close()
        while len({name.split()[0] for name in os.listdir(folder)}) < 2:
            time.sleep(0.02)
        print(json.dumps({"findings": []}))
    """
    study = study_of(
        script_arm(code, str(started), "{case}-{repetition}", more="timeout_seconds = 60"), 3, cases=cases(6)
    )
    runners = [start_runner(study, "--jobs", "3") for _ in range(2)]
    said = [runner.communicate(timeout=90)[0] for runner in runners]
    assert [runner.returncode for runner in runners] == [0, 0], said
    done = [path.name.split()[1] for path in started.iterdir()]
    assert len(done) == len(set(done)) == 18
    assert [run.status for run in rows(study, "runs")] == ["completed"] * 18


def test_the_audit_log_has_the_runners_start_and_stop_and_no_imports(study_of):
    study = study_of(script_arm(NAMES), 3)
    before = len(rows(study, "events"))
    cli("run", study.folder)
    assert [event.kind for event in rows(study, "events")[before:]] == ["runner", "protocol_frozen", "runner"]
