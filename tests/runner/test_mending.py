"""An arm that has never answered."""

import json
import time

import pytest

from reviewbench.store import tables
from tests.runner.support import (
    ANSWER,
    cases,
    completion,
    edit_protocol,
    model_arm,
    reply,
    rows,
    script_arm,
    wait_until,
)
from tests.support import cli, cli_error, cli_json


def outcomes(study):
    return [run.exclusion_reason or run.status for run in rows(study, "runs")]


def test_a_mistyped_flag_stops_the_runner_and_is_mended_under_the_same_name(study_of):
    study = study_of('[arms.a]\ncommand = ["ruff", "check", "--output-fromat", "sarif"]', cases=cases(2))
    assert "--output-fromat" in cli_error("run", study.folder)
    assert [(run.exclusion_reason, run.cost_usd) for run in rows(study, "runs")] == [("setup", None)]
    edit_protocol(study, "fromat", "format")
    cli("run", study.folder)
    assert outcomes(study) == ["setup", "completed", "completed"]


def test_failures_count_until_the_arm_is_mended_and_then_it_starts_afresh(serve, study_of):
    server = serve(lambda request: completion(finish="length" if request.body["max_tokens"] < 9 else "stop"))
    study = study_of(model_arm(server, "max_tokens = 1"), cases=cases(2))
    cli("run", study.folder)
    edit_protocol(study, "max_tokens = 1", "max_tokens = 99")
    assert "2 runs" in cli("run", study.folder, "--dry-run")
    assert outcomes(study) == ["failed"] * 2
    assert "starts afresh" in cli("run", study.folder)
    assert outcomes(study) == ["setup"] * 2 + ["completed"] * 2
    edit_protocol(study, "max_tokens = 99", "max_tokens = 98")
    assert "has changed" in cli_error("run", study.folder)


def test_a_server_error_is_no_answer(serve, study_of):
    study = study_of(model_arm(serve(reply({}, 500), reply({}, 400)), "retries = 0"), 2)
    cli_error("run", study.folder)
    assert outcomes(study) == ["failed", "setup"]


def test_a_crash_on_one_case_counts_once_another_case_has_an_answer(study_of):
    study = study_of(script_arm(f"assert sys.argv[1] == 'c2'; print({ANSWER!r})", "{case}"), cases=cases(2))
    assert "run another first" in cli_error("run", study.folder)
    cli("run", study.folder, "--case", "c2")
    cli("run", study.folder)
    assert outcomes(study) == ["setup", "completed", "failed"]


def test_an_arm_that_never_got_started_is_no_challenger(study_of):
    study = study_of(script_arm(f"print({ANSWER!r})", name="alive") + script_arm("sys.exit(2)", name="dead"))
    cli_error("run", study.folder)
    assert outcomes(study) == ["completed", "setup"]
    assert list(cli_json("report", study.folder)["arms"]) == ["alive"]


def test_a_quick_failure_waits_for_an_answer_that_is_under_way(serve, study_of):
    def slow(request):
        wait_until(lambda: len(server.requests) == 2)
        time.sleep(0.3)
        return completion()

    server = serve(slow, reply({"error": {"message": "Not this one."}}, 400))
    study = study_of(model_arm(server), cases=cases(2))
    cli("run", study.folder, "--jobs", 2)
    assert sorted(outcomes(study)) == ["completed", "failed"]


def test_an_arm_whose_every_attempt_fails_is_stopped_after_one_round_of_jobs(serve, study_of):
    study = study_of(model_arm(serve(reply({"error": {"message": "No such model."}}, 400))), cases=cases(9))
    cli_error("run", study.folder, "--jobs", 3)
    assert outcomes(study) == ["setup"] * 3


SCRIPT = f"#!/bin/sh\necho '{ANSWER}'\n"


def study_with_files(study_of, command, more=""):
    study = study_of(f"[arms.a]\ncommand = {json.dumps(command)}\n{more}", cases=cases(3))
    for name, text in {"review": SCRIPT, "my review.sh": SCRIPT, "ruff.toml": "line-length = 99\n"}.items():
        (study.folder / name).write_text(text)
    (study.folder / "review").chmod(0o755)
    cli("run", study.folder, "--case", "c1")
    return study


@pytest.mark.parametrize(
    ("command", "more", "name"),
    [
        (["{study}/review"], "", "review"),
        (["sh", "-c", "{study}/review|cat"], "", "review"),
        (["sh", "-c", "sh '{study}/my review.sh' | cat"], "", "my review.sh"),
        (["ruff", "check", "--output-format=sarif", "--config={study}/ruff.toml", "{files}"], "", "ruff.toml"),
        (["{study}/review"], 'env = { LINT_CONFIG = "{study}/ruff.toml" }', "ruff.toml"),
    ],
)
def test_a_changed_script_or_settings_file_is_noticed_wherever_it_is_named(study_of, command, more, name):
    study = study_with_files(study_of, command, more)
    cli("run", study.folder, "--case", "c2")
    with (study.folder / name).open("a") as file:
        file.write("# Changed\n")
    assert f"the text of {{study}}/{name}" in cli_error("run", study.folder)


def test_a_file_that_the_arm_writes_is_no_change(study_of):
    writes = "echo {case} | tee {study}/calls {study}/last.yaml > {study}/seen.py"
    study = study_with_files(study_of, ["sh", "-c", writes + "; {study}/review"])
    for name in ("c2", "c3"):
        cli("run", study.folder, "--case", name)
    assert outcomes(study) == ["completed"] * 3


def test_a_virtual_environment_may_be_rebuilt(study_of):
    study = study_of('[arms.a]\ncommand = ["sh", "{study}/venv/bin/tool"]', cases=cases(2))
    (study.folder / "venv/bin").mkdir(parents=True)
    (study.folder / "venv/pyvenv.cfg").touch()
    for name in ("c1", "c2"):
        (study.folder / "venv/bin/tool").write_text(f"{SCRIPT}# Built for {name}\n")
        cli("run", study.folder, "--case", name)
    assert outcomes(study) == ["completed"] * 2


def test_an_arm_whose_runs_recorded_no_digest_of_its_script_goes_on_as_it_was(study_of):
    study = study_with_files(study_of, ["{study}/review"])
    released = json.dumps({"command": ["{study}/review"], "kind": "command"})
    with study.write() as connection:
        connection.execute(tables.runs.update().values(configuration=released))
    cli("run", study.folder)
    assert [run.configuration for run in rows(study, "runs")] == [released] * 3
