"""Command and Python arms."""

import json
import re
from pathlib import Path

import pytest

from reviewbench.runner.processes import birth_of
from reviewbench.store.study_store import Store
from reviewbench.support import limits
from tests.runner.support import (
    ANSWER,
    DIFF,
    Repository,
    added_file,
    completion,
    model_arm,
    rows,
    script_arm,
    wait_until,
)
from tests.support import cli, cli_error

LOOK = """
import subprocess
git = lambda *words: subprocess.run(["git", *words], capture_output=True, text=True).stdout
seen = {name[12:].lower(): value for name, value in os.environ.items() if name.startswith("REVIEWBENCH_")}
seen |= dict(
    files=sorted(os.listdir()), folder=os.getcwd(), arguments=sys.argv[1:], stdin=sys.stdin.read(),
    text=open(seen["diff"]).read(), changed=git("diff", "--name-only", seen["base"] + "..." + seen["head"]).split(),
    objects=git("cat-file", "--batch-all-objects", "--batch-check") + git("log", "--all", "-p"),
    environment=list(os.environ.values()) + [open(".git/config").read()],
)
open("litter", "w")
print(json.dumps({"findings": [], "seen": seen}))
"""


def sarif(uri="app.py", line=1, text="Unused."):
    place = {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": line}}}
    return {"ruleId": "F401", "message": {"text": text}, "locations": [place]}


def printing(*results, code=0, **settings):
    log = json.dumps({"runs": [{"tool": {"driver": {"name": "Lintel"}}, "results": results}]})
    return script_arm(f"print({log!r}.replace('HERE', os.getcwd())); sys.exit({code})", **settings)


@pytest.fixture
def repository(tmp_path):
    repository = Repository(tmp_path / "repo")
    repository.commit({"old.txt": "history\n"})
    repository.base = repository.commit({"app.py": "a = 1\nb = 2\n", "keys/id.pem": "hidden-1\n", "old.txt": None})
    repository.commit({"app.py": "a = 1\nb = 3\n"})
    repository.head = repository.commit({"keys/id.pem": "hidden-2\n", "conf.py": "pin = 'PIN-1234'\n"})
    repository.fix = repository.commit({"app.py": "the_fix = True\n"}, "Fix the planted bug")
    return repository


@pytest.fixture
def run_on(repository, make_study):
    def run(arms, repetitions=1, command=cli):
        study = make_study(protocol=f"repetitions = {repetitions}\n{arms}")
        cli("case", study.folder, "--repo", repository.folder, "--base", repository.base, "--head", repository.head)
        study.said = command("run", study.folder)
        return study

    return run


def seen_by(study):
    return [json.loads(row.content)["seen"] for row in rows(study, "raw_outputs")]


def test_each_run_gets_a_fresh_checkout_and_is_told_its_case(run_on, repository):
    first, second = seen_by(run_on(script_arm(LOOK, "{repetition}", "{head}", "$HOME; {x}", "{files}"), 2))
    assert first["files"] == second["files"] == [".git", "app.py", "conf.py", "keys"]
    assert (first["base"], first["head"], first["arm"]) == (second["base"], second["head"], "tool")
    assert second["arguments"] == ["2", second["head"], "$HOME; {x}", "./app.py", "./conf.py", "./keys/id.pem"]
    assert first["changed"] == ["app.py", "conf.py", "keys/id.pem"]
    assert "+b = 3" in first["text"] == first["stdin"]
    assert not Path(first["folder"]).parent.exists()


def test_a_checkout_leads_to_no_later_commit_and_no_study(run_on, repository, monkeypatch, tmp_path):
    monkeypatch.setenv("PWD", str(tmp_path / "study-1"))
    monkeypatch.delenv("PYTEST_CURRENT_TEST")
    [seen] = seen_by(run_on(script_arm(LOOK)))
    assert "+b = 3" in seen["objects"]
    assert repository.fix not in seen["objects"]
    assert "the_fix" not in seen["objects"]
    assert str(tmp_path) not in json.dumps(seen)


def test_withheld_paths_and_patterns_are_in_neither_diff_files_nor_history(run_on):
    rules = "[collection]\nwithhold_paths = ['*.pem']\nwithhold_patterns = ['PIN-\\d+']"
    [seen] = seen_by(run_on(script_arm(LOOK) + rules))
    assert (seen["files"], seen["changed"]) == ([".git", "app.py", "conf.py"], ["app.py", "conf.py"])
    assert "+pin = '[withheld]'" in seen["text"]
    assert not any(secret in json.dumps(seen) for secret in ("hidden-", "PIN-1234"))


@pytest.mark.parametrize("rules", ["", "[collection]\nwithhold_paths = ['*.pem']"])
def test_the_history_tells_an_agent_nothing(run_on, repository, rules):
    repository.head = repository.commit({"app.py": "a = 0\n"}, "Seed bug: drop the guard")
    [seen] = seen_by(run_on(script_arm(LOOK) + rules))
    assert "+a = 0" in seen["objects"]
    assert seen["objects"].count(" commit ") == 2
    assert not any(tell in json.dumps(seen) for tell in ("Seed bug", "lead-1", "the_fix", repository.head))


def test_a_study_committed_to_the_repository_is_kept_from_the_arm(repository):
    files = {
        "eval/study.toml": f"repetitions = 1\n{script_arm(LOOK)}",
        "eval/references.csv": "the-answer",
        "x.py": "1",
    }
    repository.commit(files)
    study = Store.open(repository.folder / "eval")
    cli("case", study.folder, "--repo", repository.folder, "--base", "HEAD~", "--head", "HEAD")
    cli("run", study.folder)
    [seen] = seen_by(study)
    assert seen["changed"] == ["x.py"]
    assert "the-answer" not in json.dumps(seen)


def test_a_studys_tables_and_exports_elsewhere_in_the_repository_are_kept_from_the_arm(repository, make_study):
    table = "case,reference,text\nc1,r1,the-answer\n"
    export = {"out/manifest.json": "{}", "out/worksheet.csv": "the-answer"}
    repository.commit({"data/known.csv": table, "data/large.csv": table + "c1,r,x\n" * 50_000, **export})
    repository.commit({"x.py": "1", "more.csv": table, "prices.csv": "item,price\n"})
    repository.commit({"log.sarif": "{}"})
    study = make_study(protocol=f"repetitions = 1\n{script_arm(LOOK)}")
    for head in ("HEAD~", "HEAD"):
        cli("case", study.folder, "--repo", repository.folder, "--base", f"{head}~", "--head", head)
    cli("run", study.folder)
    seen = seen_by(study)
    assert [each["changed"] for each in seen] == [["prices.csv", "x.py"], ["log.sarif"]]
    assert not re.search(r"the-answer|known\.csv|large\.csv|more\.csv|worksheet", json.dumps(seen))


def test_a_committed_study_is_kept_from_the_arm_when_the_case_is_a_patch(repository, tmp_path):
    repository.commit({"eval/study.toml": f"repetitions = 1\n{script_arm(LOOK)}", "eval/references.csv": "the-answer"})
    (patch := tmp_path / "p.diff").write_text(added_file("x.py", ["1"]))
    study = Store.open(repository.folder / "eval")
    cli("case", study.folder, "--patch", patch, "--repo", repository.folder, "--base", "HEAD")
    cli("run", study.folder)
    [seen] = seen_by(study)
    assert seen["changed"] == ["x.py"]
    assert "the-answer" not in json.dumps(seen)


def test_a_linters_paths_are_relative_and_its_name_stays_out_of_the_text(run_on):
    study = run_on(printing(sarif("file://HERE/app.py", 2, "HERE/app.py shadows HERE/keys"), code=1))
    assert [(f.path, f.line, f.text) for f in rows(study, "findings")] == [("app.py", 2, "app.py shadows keys")]
    assert [(run.status, run.model) for run in rows(study, "runs")] == [("completed", "Lintel")]


@pytest.mark.parametrize(("scope", "lines"), [("all", [1, 2, 9]), ("changed_files", [1, 2]), ("changed_lines", [2])])
def test_a_linter_can_be_limited_to_the_change(run_on, scope, lines):
    study = run_on(printing(sarif(line=1), sarif(line=2), sarif("other.py", 9), more=f'scope = "{scope}"'))
    assert [finding.line for finding in rows(study, "findings")] == lines


@pytest.mark.parametrize(
    ("arm", "error"),
    [
        (script_arm(""), "unparseable: the output is empty"),
        (script_arm("print('All good')"), "unparseable"),
        (script_arm("print('{}')"), "unparseable"),
        (script_arm("sys.exit('No config')"), "crashed: exit code 1. It said: No config"),
        (script_arm("""print('{"findings": []}'); sys.exit(1)"""), "crashed"),
        (printing(code=1), "crashed"),
    ],
    ids=range(6),
)
def test_a_broken_command_is_a_slip_until_it_has_answered_and_then_a_failure(study_of, arm, error):
    study = study_of(arm)
    assert error.partition(": ")[2] in cli_error("run", study.folder)
    assert rows(study, "runs")[0].exclusion_reason == "setup"

    answers_once = f"if os.environ['REVIEWBENCH_REPETITION'] == '1': print({ANSWER!r}); sys.exit()\n"
    study = study_of(arm.replace("sys\\n", "sys\\n" + json.dumps(answers_once)[1:-1], 1), 2)
    assert error in cli("run", study.folder)
    assert [run.status for run in rows(study, "runs")] == ["completed", "failed"]


def test_a_linter_that_reports_and_then_crashes_has_failed(study_of):
    study = study_of(printing(sarif(), code=2))
    assert "crashed" in cli("run", study.folder)


def test_endless_output_is_cut_off(study_of, monkeypatch):
    monkeypatch.setattr(limits, "ARM_OUTPUT_BYTES", 10_000)
    study = study_of(script_arm("while True: print('y' * 100)"))
    assert "cut_off" in cli("run", study.folder)


def test_too_many_findings_stop_the_runner_with_advice(study_of, monkeypatch):
    monkeypatch.setattr(limits, "FINDINGS_PER_CASE", 1)
    study = study_of(script_arm(f"print({ANSWER!r})"), 2)
    assert "changed_lines" in cli_error("run", study.folder)
    assert [run.status for run in rows(study, "runs")] == ["completed", "excluded"]


def test_a_timeout_ends_the_commands_children_too(study_of):
    code = """
    import subprocess, time
    sleep = [sys.executable, "-S", "-c", "import time; time.sleep(60)"]
    print(*(subprocess.Popen(sleep, start_new_session=apart).pid for apart in (False, True)), flush=True)
    time.sleep(60)
    """
    study = study_of(script_arm(code, more="timeout_seconds = 1"))
    cli("run", study.folder)
    assert rows(study, "runs")[0].status == "timeout"
    children = rows(study, "raw_outputs")[0].content.split()
    assert len(children) == 2
    wait_until(lambda: not any(birth_of(int(pid)) for pid in children))


def test_a_missing_program_is_found_before_anything_is_recorded(study_of):
    study = study_of('[arms.a]\ncommand = ["no-such-reviewer"]')
    assert "'no-such-reviewer' was not found" in cli_error("run", study.folder)
    assert not rows(study, "runs")


REPORT = {
    "findings": [{"text": "Kept"}, {"text": "Dropped", "published": False, "verifier": "refuted"}],
    "seconds": 42,
    "cost_usd": 0.5,
    "phases": {"verify": 3},
    "metrics": {"controller_source_loads": 4},
}


def test_candidates_phases_and_cost_are_kept_apart(study_of):
    study = study_of(script_arm(f"print(json.dumps({REPORT}))"))
    cli("run", study.folder)
    [run] = rows(study, "runs")
    assert run.metrics == {"verify_seconds": 3, "controller_source_loads": 4, "main_candidates": 2}
    assert run.cost_usd == 0.5
    assert run.seconds != 42
    assert [(f.published, f.verifier) for f in rows(study, "findings")] == [(True, None), (False, "refuted")]


def test_a_replay_may_report_its_own_time(study_of):
    study = study_of(script_arm(f"print(json.dumps({REPORT}))", more="reports_time = true"))
    cli("run", study.folder)
    assert rows(study, "runs")[0].seconds == 42


@pytest.mark.parametrize(
    ("check", "status"),
    [
        ("at_least = { controller_source_loads = 4 }, output_matches = 'verif'", "completed"),
        ("at_least = { controller_source_loads = 5 }", "incomplete"),
        ("at_least = { never_reported = 0 }", "incomplete"),
        ("prompt_matches = 'house rules'", "incomplete"),
    ],
)
def test_an_undelivered_treatment_makes_the_run_incomplete(study_of, check, status):
    study = study_of(script_arm(f"print(json.dumps({REPORT}))", more=f"treatment = {{ {check} }}"))
    cli("run", study.folder)
    assert [(run.status, run.treatment_delivered) for run in rows(study, "runs")] == [(status, status == "completed")]


def python_study(study_of, source, function="mine.py:review", repetitions=1):
    study = study_of(f'[arms.own]\nkind = "python"\nfunction = "{function}"', repetitions)
    (study.folder / "mine.py").write_text(source)
    return study


@pytest.mark.parametrize(("keyword", "function"), [("def", "mine.py:review"), ("async def", "mine:review")])
def test_a_python_function_gets_the_case_and_may_print(study_of, keyword, function):
    source = f"{keyword} review(case):\n    print('thinking')\n    return [{{'text': case['diff']}}]"
    study = python_study(study_of, source, function)
    cli("run", study.folder)
    assert [finding.text for finding in rows(study, "findings")] == [DIFF.strip()]


@pytest.mark.parametrize(("body", "error"), [("1 / 0", "ZeroDivisionError"), ("return None", "unparseable")])
def test_a_function_that_raises_or_returns_nothing_fails(study_of, body, error):
    source = f"def review(case):\n    if case['repetition'] == 1: return []\n    {body}"
    study = python_study(study_of, source, repetitions=2)
    cli("run", study.folder)
    _, run = rows(study, "runs")
    assert run.status == "failed"
    assert error in run.error


def test_a_function_that_cannot_be_loaded_can_be_mended(study_of):
    study = python_study(study_of, "import not_installed")
    assert "not_installed" in cli_error("run", study.folder)
    (study.folder / "mine.py").write_text("review = lambda case: []")
    cli("run", study.folder)
    assert [run.status for run in rows(study, "runs")] == ["excluded", "completed"]
    (study.folder / "mine.py").write_text("review = lambda case: ['Changed']")
    assert "has changed" in cli_error("run", study.folder)


@pytest.mark.parametrize("kind", ["command", "model"])
def test_a_place_is_read_however_it_is_written_before_the_scope_applies(run_on, serve, kind):
    places = [{"path": path, "line": 2} for path in ("runs/bot/repo/app.py", "repo/app.py", "`app.py`", "app.py:1")]
    places += [{"path": path} for path in ("app.py:2", "app.py#L2", "`repo/app.py:2:7`")]
    outside = [{"path": "keys/app.py", "line": 2}, {"path": "app.py:1"}]
    answer = json.dumps({"findings": [{"text": f"Fault {n}"} | place for n, place in enumerate(places + outside)]})
    more = 'scope = "changed_lines"'
    arm = model_arm(serve(completion(answer)), more) if kind == "model" else script_arm(f"print({answer!r})", more=more)
    assert [(row.path, row.line) for row in rows(run_on(arm), "findings")] == [("app.py", 2)] * len(places)
