"""Order, exclusions, the cap, keys, and stopping and resuming."""

import json
import signal
import sys
import threading
import time
from pathlib import Path

import pytest

from reviewbench.domain.protocol.study_toml import parse_protocol
from reviewbench.runner.processes import birth_of
from reviewbench.runner.run_plan import make_plan
from reviewbench.store.tables import run_holds
from reviewbench.support.errors import UserError
from tests.runner.support import (
    DIFF,
    added_file,
    cases,
    completion,
    edit_protocol,
    model_arm,
    reply,
    rows,
    script_arm,
    start_runner,
    wait_until,
)
from tests.support import cli, cli_error

# One answer of 1,000 and 100 tokens costs a dollar.
DOLLAR = "prices = { input = 0, output = 10000 }"
OUTAGE = '[[collection.exclusions]]\ncode = "outage"\ncauses = ["server_error", "cut_off"]\n'
TWO_PAGES = cases(diff=added_file("a.py", ["x" * 200]) + added_file("b.py", ["y" * 200]))
KEY = "sk-test/0123456789"


def outcomes(study):
    return [run.exclusion_reason or run.status for run in rows(study, "runs")]


def test_arms_take_turns_to_go_first_and_every_repetition_is_asked(serve, study_of):
    server = serve(completion())
    study = study_of(model_arm(server, name="a") + model_arm(server, name="b"), 2, cases=cases(2))
    cli("run", study.folder)
    assert "".join(run.arm for run in rows(study, "runs")) == "ab" + "ba" + "ba" + "ab"
    assert {run.concurrency for run in rows(study, "runs")} == {1}
    assert "Nothing to run" in cli("run", study.folder)
    assert len(server.requests) == 8
    assert sum(event.kind == "protocol_frozen" for event in rows(study, "events")) == 1


def test_jobs_run_at_once_and_are_recorded(serve, study_of):
    together = threading.Barrier(8, timeout=30)
    server = serve(lambda _: (together.wait(), completion())[1])
    study = study_of(model_arm(server), 24)
    cli("run", study.folder, "--jobs", 8)
    assert [(run.status, run.concurrency) for run in rows(study, "runs")] == [("completed", 8)] * 24


def test_no_arm_sees_references_or_the_notes_on_them(serve, study_of):
    server = serve(completion())
    hidden = dict.fromkeys(("title", "reproduce", "acceptable", "irrelevant"), "ANSWER")
    shown = {"context": "A1", "contract": "B2", "policy": "C3", "prior_comments": "D4 PIN-7"}
    references = [{"case": "c1", "reference": "r", "text": "ANSWER"}]
    arms = model_arm(server) + "[collection]\nwithhold_patterns = ['PIN-\\d']"
    cli("run", study_of(arms, cases=cases(**hidden, **shown), references=references).folder)
    assert "ANSWER" not in json.dumps(server.requests[0].body)
    assert all(text in server.requests[0].prompt for text in ("A1", "B2", "C3", "D4 [withheld]"))


def test_a_changed_arm_is_refused_but_notes_and_prices_may_change(serve, study_of):
    study = study_of(model_arm(serve(completion()), 'notes = { region = "eu" }'))
    cli("run", study.folder)
    assert json.loads(rows(study, "runs")[0].configuration)["notes"] == {"region": "eu"}
    edit_protocol(study, "repetitions = 1", "repetitions = 2")
    edit_protocol(study, "asked-1", "asked-2")
    assert "has changed since its earlier runs (model)" in cli_error("run", study.folder)
    edit_protocol(study, '"asked-2"', f'"asked-1"\n{DOLLAR}')
    cli("run", study.folder)
    assert outcomes(study) == ["completed"] * 2


def test_a_changed_prompt_file_changes_the_arm(serve, study_of):
    study = study_of(model_arm(serve(completion()), 'prompt_file = "p.txt"'))
    (study.folder / "p.txt").write_text("One {diff}")
    cli("run", study.folder)
    (study.folder / "p.txt").write_text("Two {diff}")
    assert "the text of prompt" in cli_error("run", study.folder)


def test_a_failed_run_stays_failed_even_if_a_rule_is_added_later(serve, study_of):
    study = study_of(model_arm(serve(reply({}, 500), completion()), "retries = 0"))
    cli("run", study.folder)
    edit_protocol(study, "retries = 0", f"retries = 0\n{OUTAGE}")
    cli("run", study.folder)
    assert outcomes(study) == ["failed"]


def test_a_declared_rule_allows_a_rerun_and_the_excluded_attempt_keeps_its_cost(serve, study_of):
    study = study_of(model_arm(serve(completion(finish="length"), completion()), DOLLAR) + OUTAGE)
    cli("run", study.folder)
    assert outcomes(study) == ["outage", "completed"]
    assert [run.cost_usd for run in rows(study, "runs")] == [1, 1]
    assert {"outage", "interrupted"} <= study.protocol.collection.exclusion_codes()


def test_a_rule_allows_only_so_many_reruns(serve, study_of):
    study = study_of(model_arm(serve(reply({}, 500)), "retries = 0") + OUTAGE + "reruns = 2")
    cli("run", study.folder)
    assert outcomes(study) == ["outage", "outage", "failed"]


@pytest.mark.parametrize("jobs", [1, 8])
def test_the_cap_is_kept_across_starts_and_jobs(serve, study_of, jobs):
    server = serve(completion())
    study = study_of(model_arm(server, f"{DOLLAR}\nmax_tokens = 100") + "[collection]\nspending_cap_usd = 3.5", 6)
    for _ in range(2):
        assert "spending cap of $3.5" in cli_error("run", study.folder, "--jobs", jobs)
        assert len(server.requests) == 3
    cli("run", study.folder, "--cap", 6)
    assert outcomes(study) == ["completed"] * 6


def test_the_cap_stops_a_run_between_pages(serve, study_of):
    arm = model_arm(serve(completion()), f"{DOLLAR}\nmax_tokens = 1\npage_characters = 400")
    study = study_of(arm, cases=TWO_PAGES)
    cli_error("run", study.folder, "--cap", 0.5)
    assert [(run.exclusion_reason, run.cost_usd) for run in rows(study, "runs")] == [("spending_cap", 1)]


def test_a_cap_that_is_no_number_is_refused(study_of):
    assert "number of dollars" in cli_error("run", study_of(script_arm("")).folder, "--cap", "nan")


def test_a_cap_cannot_be_kept_blind(serve, study_of):
    study = study_of(model_arm(serve(completion())), 3)
    assert "Give it prices" in cli_error("run", study.folder, "--cap", 5)
    assert outcomes(study) == ["completed"]


def test_a_dry_run_shows_what_would_be_sent_and_sends_nothing(serve, study_of, monkeypatch):
    monkeypatch.setenv("K", KEY)
    server = serve(completion())
    study = study_of(model_arm(server, f'{DOLLAR}\napi_key_env = "K"'), 3)
    shown = cli("run", study.folder, "--dry-run")
    assert (server.requests, outcomes(study)) == ([], [])
    assert f"POST {server.url}/v1/chat/completions" in shown
    assert "3 runs, 3 calls. Estimated cost: $30.0000" in shown
    assert KEY not in shown
    cli("run", study.folder)
    assert server.requests[0].prompt in shown


def test_a_dry_run_cannot_drive_the_terminal(study_of):
    study = study_of(script_arm(""), cases=cases(diff=added_file("a", ["\x1b]0;title\x07"])))
    assert "\x1b" not in cli("run", study.folder, "--dry-run")


def test_an_echoed_key_is_stored_and_shown_nowhere(serve, study_of, monkeypatch):
    monkeypatch.setenv("K", KEY)
    monkeypatch.setenv("OTHER_TOKEN", "ghp_0123456789")
    server = serve(completion(json.dumps({"findings": [{"text": f"Uses {KEY}"}]})), reply({"error": KEY}, 400))
    echo = "print(json.dumps({'findings': [{'text': os.environ['K']}]})); sys.exit(os.environ['OTHER_TOKEN'])"
    study = study_of(model_arm(server, 'api_key_env = "K"') + script_arm(echo), 2)
    said = cli("run", study.folder)
    assert server.requests[0].headers["authorization"] == f"Bearer {KEY}"
    assert rows(study, "findings")[0].text == "Uses [key removed]"
    stored = b"".join(path.read_bytes() for path in study.folder.rglob("*") if path.is_file())
    assert b"0123456789" not in said.encode() + stored


def test_a_missing_key_is_named_before_anything_runs(serve, study_of):
    study = study_of(script_arm("") + model_arm(serve(completion()), 'api_key_env = "NOT_SET_KEY"'))
    assert "NOT_SET_KEY is not set" in cli_error("run", study.folder)
    assert outcomes(study) == []


@pytest.mark.parametrize(
    "line",
    [
        f'api_key = "{KEY}"',
        f'api_key_env = "{KEY}"',
        f'headers = {{ Authorization = "{KEY}" }}',
        'base_url = "https://me:0123456789@example.com"',
        'base_url = "https://example.com/?key=0123456789"',
    ],
)
def test_a_key_in_the_protocol_is_refused_without_being_repeated(line):
    with pytest.raises(UserError, match="line 4") as refusal:
        parse_protocol(f'[arms.m]\nkind = "openai"\nmodel = "x"\n{line}')
    assert "0123456789" not in str(refusal.value)


def test_an_arm_knows_the_words_that_give_it_away():
    arms = parse_protocol("""
        arms.a = { kind = "openai", model = "maker/big-1", known_as = ["Biggie"] }
        arms.b = { command = ["python", "-m", "pylint", "."] }
        arms.c = { kind = "github", bot = "rabbit[bot]" }
        arms.d = { command = ["{python}", "replay.py"] }
    """).arms
    words = [arm.identifying_words() for arm in arms.values()]
    assert words == [["maker/big-1", "big-1", "Biggie"], ["pylint"], ["rabbit"], []]


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_a_stopped_runner_resumes_at_once_and_the_attempt_keeps_what_it_spent(serve, study_of, name):
    released = threading.Event()
    server = serve(*[completion()] * 3, lambda _: released.wait(60) and None, completion())
    study = study_of(model_arm(server, f"{DOLLAR}\npage_characters = 400"), 2, cases=TWO_PAGES)
    runner = start_runner(study)
    wait_until(lambda: len(server.requests) == 4)
    runner.send_signal(signal.Signals[name])
    said, _ = runner.communicate(timeout=30)
    released.set()
    assert name == "SIGKILL" or (runner.returncode, "1 run left" in said) == (130, True)
    cli("run", study.folder)
    assert outcomes(study) == ["completed", "interrupted", "completed"]
    assert [run.cost_usd for run in rows(study, "runs")] == [2, 1, 2]
    assert (len(server.requests), rows(study, "run_holds")) == (6, [])


def test_a_killed_runners_command_and_checkout_are_cleared_away(study_of, tmp_path):
    code = """
    import time
    if not os.path.exists(sys.argv[1]):
        os.mkdir(sys.argv[1])
        time.sleep(60)
    print('{"findings": []}')
    """
    study = study_of(script_arm(code, str(tmp_path / "started")))
    runner = start_runner(study)
    wait_until(lambda: (tmp_path / "started").exists() and "pid" in rows(study, "run_holds")[0].progress["leftovers"])
    left = rows(study, "run_holds")[0].progress["leftovers"]
    runner.kill()
    runner.communicate()
    cli("run", study.folder)
    assert [(run.status, run.cost_usd) for run in rows(study, "runs")] == [("excluded", None), ("completed", None)]
    assert not Path(left["folder"]).exists()
    wait_until(lambda: birth_of(left["pid"]) is None)


def test_two_runners_never_do_one_run_twice(serve, study_of):
    both = threading.Barrier(2, timeout=60)
    server = serve(*[lambda _: (both.wait(), completion())[1]] * 2, completion())
    study = study_of(model_arm(server), 20)
    runners = [start_runner(study) for _ in range(2)]
    for runner in runners:
        said, _ = runner.communicate(timeout=90)
        assert runner.returncode == 0, said
    assert (len(server.requests), outcomes(study)) == (20, ["completed"] * 20)


def test_a_run_held_on_another_machine_is_taken_over_only_when_its_lease_ends(serve, study_of):
    study = study_of(model_arm(serve(completion())), 2)
    run = {"case": "c1", "arm": "m", "status": "excluded", "exclusion_reason": "interrupted", "cost_usd": 3}
    progress = {"host": "elsewhere", "run": run | {"configuration": make_plan(study).configurations["m"]}}
    hold = {"case_id": 1, "arm": "m", "repetition": 1, "runner": "far", "started_at": 0, "progress": progress}
    with study.write() as connection:
        connection.execute(run_holds.insert().values(expires_at=(ends := time.time() + 1), **hold))
    cli("run", study.folder)
    assert time.time() > ends
    assert [run.cost_usd for run in rows(study, "runs") if run.status == "excluded"] == [3]
    assert outcomes(study).count("completed") == 2


def test_a_study_with_nothing_to_run_says_what_is_missing(make_study, study_of):
    assert "no arm to run" in cli_error("run", make_study().folder)
    assert "reviewbench case" in cli_error("run", make_study(protocol=script_arm("")).folder)
    assert "skips 1 case with no diff" in cli("run", study_of(script_arm(""), cases=[{"case": "c1"}]).folder)
    assert "Did you mean 'tool'" in cli_error("run", study_of(script_arm("")).folder, "--arm", "tol")


def http_arm(server, more=""):
    return f'[arms.h]\nkind = "http"\nurl = "{server.url}/review"\n{more}'


def test_an_http_arm_posts_a_prompt_and_reads_comments(serve, study_of):
    server = serve(reply({"comments": ["Plain", {"body": "Placed", "file": "b/app.py", "line": 2}]}), reply({"ok": 1}))
    study = study_of(http_arm(server), 2)
    cli("run", study.folder)
    assert list(server.requests[0].body) == ["prompt"]
    assert DIFF in server.requests[0].body["prompt"]
    assert [(f.text, f.path) for f in rows(study, "findings")] == [("Plain", None), ("Placed", "app.py")]
    assert outcomes(study) == ["completed", "failed"]


def test_both_shapes_of_an_http_arm_can_be_set(serve, study_of):
    server = serve(reply({"data": {"issues": [{"why": "Leak", "at": {"row": 2}}]}}))
    shapes = 'body = { job = { patch = "{diff}", n = 1 } }\nfindings_at = "data.issues"\n'
    study = study_of(http_arm(server, shapes + 'fields = { text = "why", line = "at.row" }'))
    cli("run", study.folder)
    assert server.requests[0].body == {"job": {"patch": DIFF, "n": 1}}
    assert [(f.text, f.line) for f in rows(study, "findings")] == [("Leak", 2)]


@pytest.mark.parametrize(
    ("account", "status"),
    [({"status": "ERROR"}, "failed"), ({"success": False}, "failed"), ({"status": "queued"}, "incomplete")],
)
def test_a_service_that_has_not_finished_has_not_found_nothing(serve, study_of, account, status):
    study = study_of(http_arm(serve(reply({"comments": []} | account))))
    cli("run", study.folder)
    assert outcomes(study) == [status]


@pytest.mark.parametrize(
    ("code", "body", "status"),
    [
        (202, {"id": "job-1", "job": {"issues": []}}, "incomplete"),
        (200, {"status": "processing", "job": {"issues": []}}, "incomplete"),
        (200, {"status": "ok", "job": {"state": "CANCELLED", "issues": ["Leak"]}}, "incomplete"),
        (200, {"errors": [{"message": "The model failed"}], "job": {"issues": []}}, "failed"),
        (200, {"errors": [{"message": "Cannot parse b.py"}], "job": {"issues": ["Leak"]}}, "completed"),
        (200, {"status": "done", "errors": [], "job": {"success": True, "issues": []}}, "completed"),
    ],
)
def test_a_service_may_say_at_any_level_that_it_has_not_finished(serve, study_of, code, body, status):
    study = study_of(http_arm(serve(reply(body, code)), 'findings_at = "job.issues"'))
    cli("run", study.folder)
    assert outcomes(study) == [status]


def test_a_services_turns_are_its_own_count_or_unknown(serve, study_of):
    study = study_of(
        http_arm(serve(reply({"comments": [], "metrics": {"model_turns": 9}}), reply({"comments": []}))), 2
    )
    cli("run", study.folder)
    assert [run.metrics.get("model_turns") for run in rows(study, "runs")] == [9, None]


def test_a_killed_runners_attempt_reaches_the_figures_while_another_is_still_busy(serve, study_of):
    answer = threading.Event()
    server = serve(lambda _: (answer.wait(60), completion())[1])
    study = study_of(model_arm(server), 2)
    killed, busy = start_runner(study), start_runner(study)
    try:
        wait_until(lambda: len(server.requests) == 2)
        before = study.revision
        killed.kill()
        killed.communicate()
        wait_until(lambda: rows(study, "runs"))
        assert study.revision > before
    finally:
        answer.set()
        busy.communicate()
