"""What agents and reasoning models print. Most files in `agents/` came from the real programs, against a stand-in."""

import json
from pathlib import Path

import pytest

from reviewbench.intake.outputs.agent_output import failure_in_log
from reviewbench.intake.outputs.model_answers import Prose, read_answer
from reviewbench.intake.outputs.output_formats import read_output
from tests.runner.support import ANSWER, FINDING, added_file, cases, damaged, rows, script_arm
from tests.support import cli, cli_error

PRINTED = Path(__file__).parent / "agents"
DRAFT = '{"findings": [{"text": "total may overflow"}]}'


def read(name, **options):
    return read_output((PRINTED / name).read_text(encoding="utf-8"), **options)


def codex(*events):
    return "\n".join(map(json.dumps, [{"type": "turn.started"}, *events]))


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("claude-usage-limit.json", "empty_account"),
        ("claude-no-connection.json", "connection"),
        ("claude-unknown-model.json", "setup"),
        ("claude-refusal.json", "refused"),
        ("codex-500.jsonl", "server_error"),
    ],
)
def test_an_agents_failure_has_its_real_cause(name, cause):
    assert read(name).failure.cause == cause


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        ("unexpected status 401 Unauthorized: no", "wrong_key"),
        ("unexpected status 404 Not Found: no", "setup"),
        ("unexpected status 503 Service Unavailable: no", "server_error"),
        ("exceeded retry limit, last status: 429 Too Many Requests", "rate_limit"),
        ("You've hit your usage limit. Try again later.", "empty_account"),
        ("stream disconnected before completion", "connection"),
        ("Something new", "crashed"),
    ],
)
def test_codex_gives_its_errors_as_text(message, cause):
    assert read_output(codex({"type": "turn.failed", "error": {"message": message}})).failure.cause == cause


def test_claudes_thinking_is_counted_apart():
    metrics = read("claude-ok.json").metrics
    assert (metrics["reasoning_tokens"], metrics["output_tokens"]) == (30, 20)


def test_gemini_gives_findings_and_tokens():
    review = read("gemini.json")
    assert ([(c.path, c.line) for c in review.claims], review.model) == ([("a.py", 2)], "gemini-2.5-flash")
    assert (review.metrics["uncached_input_tokens"], review.metrics["output_tokens"]) == (1000, 50)


def test_no_damaged_report_of_geminis_is_a_crash():
    report = {"session_id": "s", "response": ANSWER, "error": {"type": "Error", "code": 1}}
    report["stats"] = {"models": {"m": {"tokens": {"prompt": 1}}}, "tools": {"totalCalls": 1}}
    for copy in damaged(report):
        review = read_output(json.dumps(copy))
        assert review.failure or review.claims or copy == []


def test_geminis_failure_is_read_from_standard_error(study_of):
    report = {"session_id": "s", "error": {"type": "Error", "message": "Internal error", "code": 500}}
    log = f"Error when talking {{\n  status: 500\n}}\n{json.dumps(report, indent=2)}"
    study = study_of(script_arm(f"sys.exit({log!r})"))
    assert "server_error" in cli("run", study.folder)
    assert failure_in_log('{"error": "No config"}') is None


def test_a_usage_limit_stops_the_runner(study_of):
    replay = "sys.stdout.buffer.write(open(sys.argv[1], 'rb').read()); sys.exit(1)"
    study = study_of(script_arm(replay, str(PRINTED / "claude-usage-limit.json")), 2)
    assert "empty account" in cli_error("run", study.folder)


def test_codex_review_gives_placed_findings_and_no_cost(study_of):
    replay = "sys.stdout.buffer.write(open(sys.argv[1], 'rb').read())"
    arm = script_arm(replay, str(PRINTED / "codex-review.jsonl"), more="prices = { input = 1, output = 1 }")
    study = study_of(arm, cases=cases(diff=added_file("a.py", ["1", "2"])))
    cli("run", study.folder)
    assert [(f.path, f.line, f.arm_severity, f.text) for f in rows(study, "findings")] == [
        ("a.py", 2, "P1", "Guard the empty list\n\nmean([]) now raises ZeroDivisionError."),
        ("a.py", 1, "P2", "Accept generators\n\nlen() fails on a generator."),
    ]
    assert [(run.status, run.cost_usd) for run in rows(study, "runs")] == [("completed", None)]
    assert len(read("codex-review.jsonl", prose=Prose.SPLIT).claims) == 2


@pytest.mark.parametrize(
    ("words", "said", "status"),
    [
        (["codex", "review"], "The change is sound.", "completed"),
        (["codex", "review"], "Reviewer failed to output a response.", "failed"),
        (["codex", "review"], '{"findings": [{"title": "Cut', "failed"),
        (["codex"], "The change is sound.", "failed"),
    ],
)
def test_only_codex_review_says_in_prose_that_it_found_nothing(study_of, words, said, status):
    output = codex(
        {"type": "item.completed", "item": {"type": "agent_message", "text": said}}, {"type": "turn.completed"}
    )
    study = study_of(script_arm(f"print({output!r})", *words))
    cli("run", study.folder)
    assert ([run.status for run in rows(study, "runs")], rows(study, "findings")) == ([status], [])


def test_codexs_code_location_is_kept():
    assert [(claim.path, claim.line) for claim in read("codex-json.jsonl").claims] == [("shop/cart.py", 3)]


@pytest.mark.parametrize(
    ("answer", "texts"),
    [
        (f'I could answer {DRAFT}. No. Drop it.\n</think>\n\n{{"findings": []}}', []),
        (f'It must look like {{"findings": [...]}}.\n</think>\n\n{ANSWER}', [FINDING["text"]]),
        (f'{DRAFT}? No.</thinking>{{"findings": []}}', []),
        (f'[THINK]{DRAFT}? No.[/THINK]{{"findings": []}}', []),
        (f'<reasoning>{DRAFT} or </think>?</reasoning>{{"findings": []}}', []),
        (f'{DRAFT} is about a 5" disk.</think>So: {ANSWER}', [FINDING["text"]]),
        ('{"findings": [{"text": "It leaves </think> in."}]}', ["It leaves </think> in."]),
        ('Here:\n{"findings": [{"text": "It leaves </think> in."}]}', ["It leaves </think> in."]),
    ],
)
def test_reasoning_that_only_closes_its_tag_is_no_answer(answer, texts):
    review = read_answer(answer)
    assert (review.failure, [claim.text for claim in review.claims]) == (None, texts)
