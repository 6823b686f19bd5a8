import os
import shutil
import sys
from pathlib import Path

import pytest

import reviewbench
from reviewbench.runner.presets.catalogue import PRESETS
from reviewbench.support.errors import UserError
from tests.runner.support import added_file, cases, completion, model_arm, reply, rows, script_arm
from tests.support import cli, cli_error, cli_json, invoke

LINTERS = ("ruff", "mypy", "flake8", "pylint", "eslint")


@pytest.fixture
def study(tmp_path):
    return reviewbench.create(tmp_path / "study")


def text_of(study):
    return (study.folder / "study.toml").read_bytes().decode()


def test_every_preset_is_a_valid_arm(study):
    for name, preset in PRESETS.items():
        study.add_arm(name, name, model="some-model" if "base_url" in preset.settings else None)
    assert list(study.store.protocol.arms) == list(PRESETS)


def test_two_presets_leave_a_study_that_decides(study_of, serve):
    study = study_of("", cases=cases(diff=added_file("app.py", ["print(missing)"])))
    cli("arm", study.folder, "lint", "--preset", "ruff")
    address = ("--base-url", f"{serve(completion()).url}/v1")
    said = cli("arm", study.folder, "model", "--preset", "ollama", "--model", "m", *address, "--prices", 1, 10)
    assert "'lint' is the baseline" in said
    assert "Runs: 2 completed. Findings: 2. Cost: $0.0020" in cli("run", study.folder)
    report = cli_json("report", study.folder)
    assert (report["baseline"], report["decision"]["model"]["outcome"]) == ("lint", "inconclusive")


def test_only_what_runs_here_is_taken_as_free(study):
    assert study.add_arm("local", "ollama", model="m") == []
    assert "cost is unknown" in study.add_arm("remote", "vllm", model="m", base_url="https://example.com/v1")[-1]
    assert "cost is unknown" in study.add_arm("proxy", "openai", model="m", base_url="http://localhost:4000")[-1]
    assert [arm.prices and arm.prices.per_hour for arm in study.store.protocol.arms.values()] == [0, None, None]


def test_the_templates_own_lines_are_turned_on(study):
    study.add_arm('the "first"', "ruff")
    study.add_arm("second", "codex", model="big")
    assert "# baseline" not in text_of(study) and "# [adoption]" not in text_of(study)
    assert study.store.protocol.baseline == 'the "first"'
    assert study.store.protocol.arms["second"].command[-3:] == ["--model", "big", "-"]
    study.add_arm("third", "ruff", baseline=True, rules="B")
    assert study.store.protocol.baseline == "third"


def test_the_leads_lines_stay_and_keep_their_meaning(make_study):
    own = (
        '# Mine\r\n[rating]\r\n# baseline = "lint"\r\n# [adoption]\r\ndecoys = false # why\r\n[arms.old]\r\nmodel = "m"'
    )
    study = make_study()
    (study.folder / "study.toml").write_bytes(own.encode())
    cli("arm", study.folder, "new", "--preset", "ruff")
    protocol = study.protocol
    assert own in text_of(study) and "\n" not in text_of(study).replace("\r\n", "")
    assert (protocol.baseline, protocol.rating.decoys, protocol.adoption is None) == ("old", False, False)


def test_no_rule_is_added_to_a_study_that_has_run(study_of):
    study = study_of(script_arm("print('{\"findings\": []}')"))
    cli("run", study.folder)
    assert "amendment" in cli("arm", study.folder, "lint", "--preset", "ruff")
    assert (study.protocol.baseline, study.protocol.adoption) == (None, None)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("lint --preset ruff", "already has an arm 'lint'"),
        ("LINT --preset ruff", "differ only in letter case"),
        ("new --preset ruf", "Did you mean 'ruff'"),
        ("new --preset openai", "Add --model"),
        ("new --preset ruff --model m", "does not take --model"),
        ("new --preset copilot --rules B", "does not take --rules"),
        ("new --preset claude --base-url http://localhost", "does not take --base-url"),
        ("new --preset vllm --model m --base-url localhost", "begins with http"),
        ("new --preset openai --model m --api-key-env sk-abc", "never the key itself"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(study, words, message):
    study.add_arm("lint", "ruff")
    before = text_of(study)
    assert message in cli_error("arm", study.folder, *words.split())
    assert text_of(study) == before


@pytest.mark.parametrize("linter", LINTERS)
def test_a_real_linter_finds_the_planted_bug_with_no_settings(study, linter):
    if not shutil.which(linter, path=os.pathsep.join([os.environ["PATH"], str(Path(sys.executable).parent)])):
        pytest.skip(f"{linter} is not installed")
    study.add_arm("lint", linter)
    [trial] = study.trial()
    assert (trial.problem, len(trial.findings), trial.cites_the_bug) == (None, 1, True)


def test_a_trial_tries_every_arm_and_stores_nothing(make_study, serve):
    arms = [
        model_arm(serve(reply({}, 401)), name="locked"),
        '[arms.absent]\ncommand = ["no-such-program"]\n[arms.bot]\nkind = "github"\nbot = "rabbit"\n',
        script_arm("print('<xml/>')"),
        model_arm(serve(completion()), "prices = { per_run = 0.5 }"),
    ]
    study = make_study(protocol="".join(arms))
    events = rows(study, "events")
    result = invoke("run", study.folder, "--trial")
    assert result.exit_code == 1 and "failed for 'locked', 'absent' and 'tool'" in result.stderr
    for said in ("was not found", "'bot' was not tried", "not a known format", "Cost: $0.5000", "app.py:2  Divides"):
        assert said in result.stdout
    assert (rows(study, "events"), rows(study, "runs"), rows(study, "cases")) == (events, [], [])
    assert "spending cap" in invoke("run", study.folder, "--trial", "--arm", "m", "--cap", 0.1).stdout


def test_a_key_that_the_arm_lacks_is_refused(study):
    with pytest.raises(UserError, match="does not take the colour argument"):
        study.add_arm("lint", "ruff", colour="red")
