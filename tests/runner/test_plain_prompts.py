import json

import pytest

from tests.runner.support import ANSWER, cases, completion, edit_protocol, model_arm, reply, rows, script_arm
from tests.support import cli, cli_error

PROMPT = "Review this lease: the tenant pays for {all} repairs."
PROSE = "## Summary\n\nA harsh lease.\n\n1. **Repairs** fall on the tenant.\n2. No notice period is given: é 主."
PLAIN = [{"case": "lease", "context": PROMPT, "gold_review": "gold-marker", "answer_key": '{"key-marker": 1}'}]
OWN_JSON = [
    '{"status": "approved"}',
    '{"risk": "high", "findings": ["Repairs"]}',
    '{"findings": [{"text": "Repairs", "clause": 4}]}',
    "42",
    f"As JSON:\n```json\n{ANSWER}\n```",
]


def published(study):
    assert {run.status for run in rows(study, "runs")} == {"completed"}
    return [finding.text for finding in rows(study, "findings") if finding.published]


@pytest.mark.parametrize("more", ["", "prose = true"])
def test_a_model_gets_only_the_prompt_and_its_answer_is_one_finding(serve, study_of, more):
    server = serve(completion(f"<think>Hmm.</think>\n{PROSE}\n"))
    study = study_of(model_arm(server, more), cases=PLAIN)
    cli("run", study.folder)
    assert [request.body["messages"] for request in server.requests] == [[{"role": "user", "content": PROMPT}]]
    assert published(study) == [PROSE]
    assert rows(study, "runs")[0].format_compliant is None


@pytest.mark.parametrize("answer", [PROSE, *OWN_JSON])
def test_a_commands_answer_is_kept_whole_even_if_it_is_json(study_of, answer):
    study = study_of(script_arm(f"sys.stdout.buffer.write({answer.encode()!r})"), cases=PLAIN)
    cli("run", study.folder)
    assert published(study) == [answer]


@pytest.mark.parametrize(
    "output", [{"findings": [PROSE], "cost_usd": 2}, {"type": "result", "result": PROSE, "total_cost_usd": 2}]
)
def test_a_program_can_give_its_cost_beside_its_answer(study_of, output):
    study = study_of(script_arm(f"print({json.dumps(output)!r})"), cases=PLAIN)
    cli("run", study.folder)
    assert (published(study), rows(study, "runs")[0].cost_usd) == ([PROSE], 2)


@pytest.mark.parametrize(
    "code", ["print()", "print('x' * 100_001)", "print(json.dumps({'error': 'Down'}))", "sys.exit(1)"]
)
def test_no_answer_is_a_failure(study_of, code):
    answers_once = """if sys.argv[1] == '1': print('{"findings": []}'); sys.exit()\n"""
    study = study_of(script_arm(answers_once + code, "{repetition}"), 2, cases=PLAIN)
    cli("run", study.folder)
    assert ([run.status for run in rows(study, "runs")], rows(study, "findings")) == (["completed", "failed"], [])


def test_a_function_sees_neither_the_gold_review_nor_the_key(study_of):
    study = study_of('[arms.f]\nkind = "python"\nfunction = "mine.py:review"', cases=PLAIN)
    seen = "[case, dict(os.environ), [p.read_text() for p in Path('..').iterdir() if p.is_file()], os.listdir()]"
    (study.folder / "mine.py").write_text(f"import os\nfrom pathlib import Path\ndef review(case): return str({seen})")
    cli("run", study.folder)
    [answer] = published(study)
    assert PROMPT in answer
    assert "gold-marker" not in answer and "key-marker" not in answer


@pytest.mark.parametrize(
    ("at", "body", "answer"),
    [("comments", {"comments": PROSE}, PROSE), ("", PROSE, PROSE), ("a", {"a": {"risk": "high"}}, '{"risk": "high"}')],
)
def test_a_service_answers_in_prose(serve, study_of, at, body, answer):
    server = serve(reply(body))
    study = study_of(f'[arms.h]\nkind = "http"\nurl = "{server.url}"\nfindings_at = "{at}"', cases=PLAIN)
    cli("run", study.folder)
    assert (server.requests[0].body, published(study)) == ({"prompt": PROMPT}, [answer])


def test_an_arm_skips_a_case_that_it_would_not_deliver(serve, study_of):
    server = serve(lambda request: completion(PROSE) if request.prompt else reply({"comments": []}))
    service = f'[arms.h]\nkind = "http"\nurl = "{server.url}"\nbody = {{ patch = "{{diff}}" }}\n'
    study = study_of(service + model_arm(server, 'prompt = "As a lawyer: {context}"'), cases=PLAIN + cases())
    said = cli("run", study.folder)
    assert "Arm 'h' skips 1 case with no diff" in said and "Arm 'm' skips 1 case with a diff" in said
    assert [request.prompt for request in server.requests if request.prompt] == [f"As a lawyer: {PROMPT}"]


def test_a_plain_prompt_comes_with_its_documents(serve, study_of):
    server = serve(completion(PROSE))
    cli("run", study_of(model_arm(server), cases=[PLAIN[0] | {"policy": "Side with tenants."}]).folder)
    assert "Side with tenants." in server.requests[0].prompt and server.requests[0].prompt.endswith(PROMPT)


def test_a_saved_answer_can_be_imported(study_of, tmp_path):
    study = study_of("", cases=PLAIN)
    (tmp_path / "answer.md").write_text(PROSE, encoding="utf-8")
    cli("import", study.folder, tmp_path / "answer.md", "--arm", "chat", "--case", "lease")
    assert published(study) == [PROSE]


def test_each_variant_is_an_arm_whose_results_never_mix(serve, study_of):
    server = serve(completion(PROSE))
    study = study_of(model_arm(server, 'variants.terse = { instructions = "Be brief." }'), cases=PLAIN)
    cli("run", study.folder)
    edit_protocol(study, "variants.terse", 'variants.legal = { prompt = "Counsel: {context}" }\nvariants.terse')
    cli("run", study.folder)
    assert [request.prompt for request in server.requests] == [PROMPT, f"{PROMPT}\n\nBe brief.", f"Counsel: {PROMPT}"]
    assert [run.arm for run in rows(study, "runs")] == ["m", "m/terse", "m/legal"]
    edit_protocol(study, "Be brief.", "Be long.")
    assert "Arm 'm/terse' has changed since its earlier runs (instructions)" in cli_error("run", study.folder)
