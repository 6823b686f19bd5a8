import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewbench.intake.outputs.findings_json import read_findings
from reviewbench.intake.outputs.model_answers import Prose, read_answer
from reviewbench.intake.outputs.output_formats import read_output
from reviewbench.intake.outputs.relative_paths import relocate
from reviewbench.intake.outputs.review import Claim, Review
from reviewbench.runner.briefing.review_prompts import FORMAT
from tests.runner.support import ANSWER
from tests.support import SHARED, needs_shared


def read(*values):
    return read_output("\n".join(map(json.dumps, values)))


def sample(name):
    return read_output((SHARED / "data" / "formats" / name).read_text(encoding="utf-8-sig"))


def places(review):
    return [(claim.path, claim.line, claim.end_line) for claim in review.claims]


@needs_shared
def test_the_public_sarif_samples_read_as_specified():
    eslint = sample("eslint-file-uri.sarif")
    relocate(eslint, {"Introduction/simple-example.js"})
    assert (eslint.model, places(eslint)) == ("ESLint", [("Introduction/simple-example.js", 1, None)])
    assert "Out of memory" in str(sample("execution-failed.sarif").failure)
    [claim] = sample("message-with-arguments.sarif").claims
    assert (claim.text, claim.arm_severity) == ("Variable 'x' was used without being initialized.", "warning")
    based = sample("original-uri-base-ids.sarif")
    relocate(based, set())
    assert [claim.path for claim in based.claims] == ["README.md", "src/io/kb.c", None]
    shown = [claim.text for claim in sample("suppressions.sarif").claims]
    assert (len(shown), sum("is visible" in text for text in shown)) == (4, 3)


@needs_shared
def test_the_public_rdjson_sample_reads_as_specified():
    review = sample("reviewdog-custom.rdjson")
    assert (len(review.claims), review.failure) == (15, None)
    assert [place[1:] for place in places(review)[:5]] == [(5, 9), (5, None), (6, None), (6, 8), (12, None)]
    assert sum(claim.line is None for claim in review.claims) == 1


@pytest.mark.parametrize("runs", [None, [], [{}], [{"results": None}]])
def test_sarif_without_results_is_not_clean(runs):
    assert read({"runs": runs}).failure
    assert not read({"runs": [{"results": []}]}).failure


def test_sarif_leaves_out_what_is_not_a_problem():
    kinds = [{"kind": kind} for kind in ("pass", "notApplicable", "informational", "open", "review")]
    results = [{"message": {"text": str(n)}, **more} for n, more in enumerate([*kinds, {"baselineState": "absent"}])]
    assert [claim.text for claim in read({"runs": [{"results": results}]}).claims] == ["3", "4"]


def test_sarif_messages_levels_and_uris_are_resolved():
    rule = {"id": "R", "defaultConfiguration": {"level": "note"}}
    driver = {"rules": [rule], "globalMessageStrings": {"m": {"text": "{{{0}}} and {1}"}}}
    location = {"physicalLocation": {"artifactLocation": {"index": 0}, "region": {"startLine": 3, "endLine": 4}}}
    results = [
        {"rule": {"id": "R"}, "message": {"id": "m", "arguments": ["{1}", "b"]}, "locations": [location]},
        {"message": {"text": "f'{{x}} {0}' reaches [this call](1) via a[i](2)"}},
    ]
    run = {"tool": {"driver": driver}, "artifacts": [{"location": {"uri": "a%20%2541.py"}}], "results": results}
    first, second = read({"runs": [run]}).claims
    assert (first.text, first.arm_severity, first.path, first.end_line) == ("{{1}} and b", "note", "a %41.py", 4)
    assert second.text == "f'{{x}} {0}' reaches this call via a[i](2)"


def test_rdjsonl_names_its_tool_apart_from_its_claims():
    line = {
        "message": "Unused",
        "location": {"path": "a"},
        "severity": 1,
        "source": {"name": "vet"},
        "code": {"value": "V"},
    }
    review = read(line, line)
    assert (review.model, [(c.text, c.arm_severity) for c in review.claims]) == ("vet", [("Unused", "ERROR")] * 2)


CLAUDE = {"type": "result", "subtype": "success", "is_error": False, "result": ANSWER, "total_cost_usd": 0.2}


def test_claudes_usage_covers_every_model_once():
    by_model = {"small": {"inputTokens": 1, "costUSD": 0.01}, "large": {"inputTokens": 10, "costUSD": 0.19}}
    review = read(CLAUDE | {"num_turns": 3, "usage": {"input_tokens": 10}, "modelUsage": by_model})
    assert (len(review.claims), review.model, review.cost_usd, review.cost_basis) == (1, "large", 0.2, "estimated")
    assert review.metrics == {"uncached_input_tokens": 11, "model_turns": 3}


def test_claudes_verbose_and_structured_output():
    call = {"type": "assistant", "message": {"content": [{"type": "tool_use"}]}}
    review = read([call, CLAUDE | {"result": "Done", "structured_output": json.loads(ANSWER)}])
    assert (len(review.claims), review.metrics["model_tool_calls"]) == (1, 1)


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ({"is_error": True, "result": "API Error: 529"}, "server_error"),
        ({"is_error": True, "result": "Invalid API key"}, "wrong_key"),
        ({"is_error": True, "result": "You've hit your usage limit"}, "empty_account"),
        ({"subtype": "error_max_turns", "result": None}, "cut_off"),
        ({"result": None}, "unparseable"),
    ],
)
def test_claudes_errors_are_failures_that_keep_their_cost(more, cause):
    review = read(CLAUDE | more)
    assert (review.failure.cause, review.cost_usd, review.claims) == (cause, 0.2, [])


def test_codex_answers_with_its_last_message_once_its_turn_completes():
    items = [
        {"type": "agent_message", "text": "Looking."},
        {"type": "command_execution", "exit_code": 1},
        {"type": "agent_message", "text": ANSWER},
        {"type": "error", "message": "Not fatal"},
    ]
    events = [{"type": "item.completed", "item": item} for item in items]
    usage = {"input_tokens": 100, "cached_input_tokens": 60, "output_tokens": 9, "reasoning_output_tokens": 4}
    review = read(*events, {"type": "turn.completed", "usage": usage})
    assert (len(review.claims), review.failure, review.cost_usd) == (1, None, None)
    tokens = {"uncached_input_tokens": 40, "cached_input_tokens": 60, "output_tokens": 5, "reasoning_tokens": 4}
    assert review.metrics == tokens | {"model_tool_calls": 1, "model_tool_failures": 1}
    assert read(*events).failure
    assert "Boom" in str(read(*events, {"type": "turn.failed", "error": {"message": "Boom"}}).failure)


@pytest.mark.parametrize(
    "answer",
    [
        f'<think>{{"findings": [{{"text": "Draft"}}, {{"text": "Two"}}]}}</think>```\n{ANSWER}\n```',
        f'With nothing I would say {{"findings": []}}, but: {ANSWER}',
        '[{"message": "Bad", "file": "app.py", "line": "2"}]',
    ],
)
def test_findings_are_recovered_from_an_answer_in_the_wrong_format(answer):
    review = read_answer(answer)
    assert (places(review), review.failure, review.format_compliant) == ([("app.py", 2, None)], None, False)


@pytest.mark.parametrize(
    "answer",
    ["It returns [] here.", '{"findings": null}', ANSWER[:-5], f'{{"findings": []}} or {ANSWER[:-5]}', "[" * 100_000],
    ids=range(5),
)
def test_an_unreadable_answer_is_never_no_findings(answer):
    assert read_answer(answer).failure.cause == "unparseable"


QUOTING = [
    'The handler returns {"comments": []} when the database is down, which hides the outage.',
    'On a timeout it prints `{"findings": []}`, so callers see a clean result.',
    "The loop stops before its first item. " * 6 + "It gives:\n\n```\n[]\n```",
]


@pytest.mark.parametrize("answer", QUOTING, ids=range(3))
def test_an_empty_list_that_a_review_quotes_is_not_no_findings(answer):
    assert read_answer(answer).failure.cause == "unparseable"
    assert len(read_answer(answer, prose=Prose.SPLIT).claims) == 1


@pytest.mark.parametrize("answer", ['Nothing is wrong: {"findings": []}', "```json\n[]\n```", '{"comments": []}'])
def test_an_empty_list_in_the_wrong_format_is_a_clean_review(answer):
    review = read_answer(answer)
    assert (review.claims, review.failure, review.format_compliant) == ([], None, False)


def test_an_answer_that_reports_an_error_is_not_no_findings():
    assert read_answer('{"findings": [], "error": "The diff is missing"}').failure.cause == "refused"


def test_a_list_for_each_file_loses_no_finding():
    answer = json.dumps({"files": [{"findings": ["One"]}, {"findings": []}, {"findings": ["Two"]}]})
    assert [claim.text for claim in read_answer(answer).claims] == ["One", "Two"]


@pytest.mark.parametrize(
    ("lists", "kept", "left_out"),
    [
        ([{"One": "a/x.py"}, {}, {"Two": "b/x.py"}], ["One", "Two"], []),
        ([{"One": "a.py", "Hasty": "b.py"}, {"One": "a.py"}], ["One"], ["Hasty"]),
        ([{"One": "a.py"}, {"Two": "b.py"}, {"One": "a.py", "Two": "b.py"}], ["One", "Two"], []),
        ([{"One": "a.py"}, {"Rough": "b.py"}, {"Two": "src/b.py"}], ["One", "Two"], ["Rough"]),
        ([{"Rough": None}, {"One": "a.py"}], ["One"], ["Rough"]),
    ],
)
def test_among_prose_a_list_for_each_file_counts_and_a_draft_is_left_out(lists, kept, left_out):
    blocks = [{"findings": [{"text": text, "path": path} for text, path in each.items()]} for each in lists]
    review = read_answer("".join(f"Next:\n```json\n{json.dumps(block)}\n```\n" for block in blocks))
    assert [claim.text for claim in review.claims] == kept
    assert review.passages == [("draft", text) for text in left_out]


def test_a_findings_title_is_part_of_its_claim():
    review = read({"findings": [{"title": "The lock leaks", "body": "On the early return."}]})
    assert review.claims[0].text == "The lock leaks\n\nOn the early return."


def test_a_report_below_log_lines_keeps_its_failure_and_its_cost():
    review = read_output('warning: slow network\n{"findings": [], "status": "failed", "cost_usd": 2}')
    assert (review.failure.cause, review.cost_usd, review.format_compliant) == ("crashed", 2, False)


def test_the_prompts_own_example_is_not_a_finding():
    assert read_answer(FORMAT).failure
    assert read_answer(FORMAT.splitlines()[1]).failure
    assert len(read_answer(f"{ANSWER}\n{FORMAT}").claims) == 1


def test_a_model_cannot_report_its_own_cost():
    assert read_answer('{"findings": [], "cost_usd": 0}').cost_usd is None


@pytest.mark.parametrize(
    ("written", "relative"),
    [
        (["C:\\ci\\repo\\src\\a.py", "c:/ci/repo/docs/b.md"], ["src/a.py", "docs/b.md"]),
        (["file:///home/ci/repo/src/a.py", "/usr/lib/x.py"], ["src/a.py", "/usr/lib/x.py"]),
        (["/r/tests/util.py", "/r/src/a.py"], ["tests/util.py", "src/a.py"]),
        (["b/src/a.py", "a.py", "./src/../util.py"], ["src/a.py", "src/a.py", "util.py"]),
    ],
)
def test_paths_come_out_relative_to_the_repository(written, relative):
    review = Review([Claim(text="x", path=path) for path in written])
    relocate(review, {"src/a.py", "util.py"})
    assert [claim.path for claim in review.claims] == relative


def test_a_short_root_is_not_cut_from_a_route_in_the_claim():
    review = Review([Claim(text="/app/a.py serves /app/login", path="/app/a.py")])
    relocate(review, {"a.py"})
    assert review.claims[0].text == "a.py serves /app/login"


KEYS = "findings runs results message text type item result diagnostics location line path usage modelUsage error"
words = st.sampled_from([*KEYS.split(), "item.completed", "turn.completed", "agent_message", "\ud800"])
documents = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | words,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=4),
)


@given(st.lists(documents, max_size=2))
def test_any_json_is_a_review_or_a_failure(values):
    review = read(*values)
    assert review.failure or review.format_compliant is not None


def test_a_file_whose_name_ends_like_a_line_keeps_it():
    review = read_output(json.dumps({"findings": [{"text": "x", "path": path} for path in ("log:2", "log:3-5")]}))
    relocate(review, {"log"}, frozen={"log", "log:2"})
    assert [(c.path, c.line, c.end_line) for c in review.claims] == [("log:2", None, None), ("log", 3, 5)]


def test_a_findings_place_is_read_in_camel_case_too():
    (claim,) = read_findings([{"message": "A leak.", "filePath": "a.py", "startLine": 2, "endLine": 4}]).claims
    assert (claim.path, claim.line, claim.end_line) == ("a.py", 2, 4)
