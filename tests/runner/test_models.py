"""Each provider's documented replies, replayed on loopback."""

import json
import socket
import time
from email.utils import formatdate

import pytest

from reviewbench.domain.protocol.arm_settings import OpenAIArm, Prices
from reviewbench.intake.outputs.spend import Spend
from reviewbench.runner.models.providers import model_client
from reviewbench.support import limits
from tests.runner.support import (
    ANSWER,
    DIFF,
    FINDING,
    Repository,
    added_file,
    cases,
    completion,
    damaged,
    model_arm,
    reply,
    rows,
)
from tests.support import cli, cli_error

PRICES = "prices = { input = 2, output = 10, cached_input = 0.5 }"


def message(stop="end_turn", text=ANSWER):
    content = [{"type": "thinking", "thinking": "Hm."}, *({"type": "text", "text": t} for t in (text[:9], text[9:]))]
    usage = {"input_tokens": 100, "cache_read_input_tokens": 900, "cache_creation_input_tokens": None}
    return reply({"model": "served-2", "content": content, "stop_reason": stop, "usage": usage | {"output_tokens": 50}})


def error(status, headers=None, **fields):
    return reply({"error": {"message": "No.", **fields}}, status, **(headers or {}))


@pytest.fixture
def run_against(serve, study_of):
    def run(*replies, more=PRICES, kind="openai", command=cli, **tables):
        server = serve(*replies)
        study = study_of(model_arm(server, more, kind=kind), **tables)
        server.said = command("run", study.folder)
        server.findings = rows(study, "findings")
        server.outputs = [row.content for row in rows(study, "raw_outputs")]
        return server, *rows(study, "runs")

    return run


def test_a_review_keeps_its_findings_model_and_tokens_with_none_counted_twice(run_against):
    usage = {
        "prompt_tokens": 1000,
        "prompt_tokens_details": {"cached_tokens": 600},
        "completion_tokens": 300,
        "completion_tokens_details": {"reasoning_tokens": 200},
    }
    server, run = run_against(completion(usage=usage))
    [request] = server.requests
    assert request.path == "/v1/chat/completions"
    assert request.body.keys() == {"model", "messages", "stream", "stream_options"}
    assert DIFF in request.prompt
    assert [(f.text, f.path, f.line) for f in server.findings] == [tuple(FINDING.values())]
    assert (run.status, run.model, run.format_compliant, run.mandatory_pages_complete) == (
        "completed",
        "served-1",
        1,
        1,
    )
    tokens = {"uncached_input_tokens": 400, "cached_input_tokens": 600, "output_tokens": 100, "reasoning_tokens": 200}
    assert run.metrics == tokens | {"model_turns": 1, "main_pages": 1, "main_candidates": 1}
    assert (run.cost_usd, run.cost_basis) == (pytest.approx((400 * 2 + 600 * 0.5 + 300 * 10) / 1e6), "estimated")
    assert "input 2" in run.price_basis
    assert server.outputs == [ANSWER]


def test_deepseeks_repeated_cache_hits_count_once(run_against):
    usage = {"prompt_tokens": 10, "prompt_cache_hit_tokens": 6, "prompt_cache_miss_tokens": 4, "completion_tokens": 1}
    _, run = run_against(completion(usage=usage | {"prompt_tokens_details": {"cached_tokens": 6}}))
    assert (run.metrics["uncached_input_tokens"], run.metrics["cached_input_tokens"]) == (4, 6)


def test_what_was_not_reported_is_unknown_and_not_zero(run_against):
    _, run = run_against(completion(usage={"prompt_tokens": 5, "completion_tokens": 1, "prompt_tokens_details": None}))
    assert "cached_input_tokens" not in run.metrics
    assert run_against(completion(usage={}))[1].cost_usd is None
    assert run_against(completion(), more="")[1].cost_usd is None


def test_a_billed_cost_beats_the_estimate(run_against):
    _, run = run_against(completion(usage={"prompt_tokens": 5, "completion_tokens": 1, "cost": 0.25}))
    assert (run.cost_usd, run.cost_basis) == (0.25, "billed")


def test_self_hosted_hardware_is_priced_by_the_hour(run_against):
    _, run = run_against(completion(), more="prices = { per_hour = 3600 }")
    assert run.cost_usd == pytest.approx(run.seconds)
    assert run.price_basis == "USD: per_hour 3600"


def test_anthropic_joins_text_blocks_and_adds_cached_input(run_against, monkeypatch):
    monkeypatch.setenv("K", "sk-ant-0123456789")
    server, run = run_against(message(), kind="anthropic", more=f'{PRICES}\napi_key_env = "K"')
    [request] = server.requests
    assert (request.path, request.headers["x-api-key"]) == ("/v1/messages", "sk-ant-0123456789")
    assert request.headers["anthropic-version"] == "2023-06-01"
    assert request.body["max_tokens"] == 16000
    assert (len(server.findings), run.model) == (1, "served-2")
    assert run.cost_usd == pytest.approx((100 * 2 + 900 * 0.5 + 50 * 10) / 1e6)


@pytest.mark.parametrize(
    ("kind", "answer", "cause"),
    [
        ("openai", completion('{"findings": []}', "length"), "cut_off"),
        ("openai", completion(None, "content_filter"), "refused"),
        ("openai", completion(None, "tool_calls"), "cut_off"),
        ("openai", completion(None, refusal="I can't."), "refused"),
        ("openai", completion(""), "unparseable"),
        ("openai", completion("Looks good to me!"), "unparseable"),
        ("openai", reply("<html>Sign in</html>"), "unparseable"),
        ("anthropic", message("max_tokens"), "cut_off"),
        ("anthropic", message("pause_turn"), "cut_off"),
        ("anthropic", message("refusal"), "refused"),
    ],
)
def test_a_bad_reply_is_a_failure_and_is_not_asked_for_again(run_against, kind, answer, cause):
    server, run = run_against(answer, kind=kind)
    assert (run.status, run.error.partition(":")[0]) == ("failed", cause)
    assert (len(server.requests), server.findings) == (1, [])
    assert server.outputs[0]


def test_a_fenced_answer_counts_and_is_marked_as_off_format(run_against):
    server, run = run_against(completion(f"Here you go:\n```json\n{ANSWER}\n```"))
    assert (run.status, run.format_compliant, len(server.findings)) == ("completed", False, 1)


@pytest.mark.parametrize(
    "passing",
    [error(408), error(409), error(429), error(500), error(529, type="overloaded_error"), error(200, code=502), None],
)
def test_a_passing_error_is_retried(run_against, passing):
    _, run = run_against(passing, completion())
    assert (run.status, run.metrics["retries"]) == ("completed", 1)


def test_cost_includes_a_retried_answer(run_against):
    _, run = run_against(completion("", "insufficient_system_resource"), completion())
    assert (run.status, run.cost_usd) == ("completed", pytest.approx(2 * 0.003))


@pytest.mark.parametrize("headers", [{"retry_after": "0.2"}, {"retry_after_ms": 200, "retry_after": 500}])
def test_a_retry_waits_as_long_as_it_is_told_and_the_wait_is_review_time(run_against, headers):
    server, run = run_against(error(429, headers), completion())
    assert run.metrics["retry_wait_seconds"] == 0.2
    assert run.seconds >= server.requests[1].at - server.requests[0].at >= 0.2


def test_a_wait_beyond_the_timeout_fails_at_once(run_against):
    server, run = run_against(error(429, {"retry_after": formatdate(time.time() + 9000, usegmt=True)}))
    assert (run.status, len(server.requests)) == ("failed", 1)


def test_retries_run_out(run_against):
    server, run = run_against(error(503), more="retries = 2")
    assert (run.status, len(server.requests)) == ("failed", 3)


@pytest.mark.parametrize(
    ("answer", "code"),
    [
        (error(401, code="invalid_api_key"), "wrong_key"),
        (error(429, type="insufficient_quota"), "empty_account"),
        (error(402), "empty_account"),
        (error(200, code=402), "empty_account"),
        (error(429, type="rate_limit_error", details={"error_code": "enforced_spend_limit_reached"}), "empty_account"),
        (error(400, message="Your credit balance is too low to access the API"), "empty_account"),
        (error(400, message="You have reached your specified API usage limits."), "empty_account"),
        (error(400, message="You have reached your specified workspace API usage limits."), "empty_account"),
        (error(404, code="model_not_found"), "setup"),
        (error(400, message="maker/modle is not a valid model ID"), "setup"),
        (error(400, code="unsupported_value", param="temperature"), "setup"),
    ],
)
def test_what_is_not_the_reviewers_failure_stops_the_runner(run_against, answer, code):
    server, run = run_against(answer, command=cli_error, cases=cases(3), more="")
    assert (run.status, run.exclusion_reason, run.cost_usd, len(server.requests)) == ("excluded", code, 0, 1)
    assert "3 runs left" in server.said


def test_an_address_that_never_answered_is_a_slip_and_burns_no_runs(study_of):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        study = study_of(f'[arms.m]\nkind = "openai"\nmodel = "x"\nbase_url = "{url}"\nretries = 0', cases=cases(2))
        assert "check its address" in cli_error("run", study.folder)
    assert [run.exclusion_reason for run in rows(study, "runs")] == ["setup"]


def test_a_timeout_counts_and_its_request_is_not_taken_as_free(run_against):
    _, run = run_against(lambda _: time.sleep(1), more=f"{PRICES}\ntimeout_seconds = 0.2")
    assert run.status == "timeout"
    assert run.cost_usd > 0
    assert "1 unanswered request" in run.price_basis


LINES = [f"value_{n} = compute_the_thing({n})" for n in range(1200)]
LARGE = cases(diff=added_file("big.py", LINES))


def delivered(prompts):
    return [line[1:] for prompt in prompts for line in prompt.splitlines() if line.startswith("+value")]


def test_a_large_diff_goes_in_pages(run_against):
    server, run = run_against(completion(), more="page_characters = 9000", cases=LARGE)
    assert delivered(request.prompt for request in server.requests) == LINES
    assert (run.status, run.metrics["main_pages"]) == ("completed", len(server.requests))
    assert len(server.findings) == len(server.requests) > 1


@pytest.mark.parametrize(
    "overflow",
    [
        error(400, type="exceed_context_size_error"),
        error(400, code="context_length_exceeded"),
        completion(usage={"prompt_tokens": 2048, "completion_tokens": 9}),
        completion(usage={"prompt_tokens": 2051, "completion_tokens": 9}),
        completion(usage={"prompt_tokens": 1503, "completion_tokens": 9}),
        error(429, message="Request too large for gpt on tokens per min (TPM): Limit 30000, Requested 45000."),
        reply([{"error": {"message": "The input token count (9) exceeds the maximum number of tokens allowed"}}], 400),
        error(400, message="the prompt is longer than the context length currently available to the model"),
        error(500, message="the input length exceeds the context length"),
    ],
    ids=range(9),
)
def test_a_page_that_does_not_fit_is_sent_again_in_smaller_ones(run_against, overflow):
    server, run = run_against(lambda request: overflow if len(request.prompt) > 9500 else completion(), cases=LARGE)
    fitting = [request.prompt for request in server.requests if len(request.prompt) <= 9500]
    assert delivered(fitting) == LINES
    assert (run.status, run.mandatory_pages_complete, len(server.findings)) == ("completed", True, len(fitting))


def test_ollamas_cut_is_seen_in_a_prompt_of_few_words(run_against):
    diff = added_file("a.txt", ["abcdefghij" * 30] * 40)
    server, _ = run_against(completion(usage={"prompt_tokens": 2051}), completion(), cases=cases(diff=diff))
    assert len(server.requests) > 2


def test_a_request_that_is_rejected_after_an_answer_is_a_failure(run_against):
    _, _, run = run_against(completion(), error(400), cases=cases(2))
    assert (run.status, run.error) == ("failed", "rejected: HTTP 400: No.")


@pytest.mark.parametrize(
    ("usage", "usd", "basis"),
    [
        ({"cost": 0.001, "is_byok": True, "cost_details": {"upstream_inference_cost": 0.036}}, 0.037, "billed"),
        ({"cost": 0.036, "is_byok": False, "cost_details": {"upstream_inference_cost": 0.036}}, 0.036, "billed"),
        ({"cost": 0, "is_byok": True}, 0.003, "estimated"),
        ({"total_tokens": 1100}, 0.003, "estimated"),
        ({"total_tokens": 6100}, 0.053, "estimated"),
        ({"total_tokens": 6100, "completion_tokens_details": {"reasoning_tokens": 5000}}, 0.053, "estimated"),
        ({"cost_in_usd_ticks": 510_000_000}, 0.051, "billed"),
    ],
)
def test_the_cost_includes_the_providers_own_bill_and_hidden_thinking(run_against, usage, usd, basis):
    _, run = run_against(completion(usage={"prompt_tokens": 1000, "completion_tokens": 100} | usage))
    assert (run.cost_usd, run.cost_basis, run.metrics["output_tokens"]) == (pytest.approx(usd), basis, 100)


def test_a_diff_that_cannot_be_delivered_is_incomplete(run_against):
    _, run = run_against(error(400, type="exceed_context_size_error"), cases=LARGE)
    assert (run.status, run.mandatory_pages_complete) == ("incomplete", False)


def test_a_failed_page_keeps_what_earlier_pages_published(run_against):
    server, run = run_against(completion(), completion("Oops"), more="page_characters = 9000", cases=LARGE)
    assert (run.status, run.mandatory_pages_complete, len(server.findings)) == ("failed", False, 1)


def test_the_users_template_is_filled_once(run_against):
    diff = added_file("a.py", ["print(f'{context} {diff}')"])
    template = json.dumps('{context}|{"findings": []}|{diff}')
    server, _ = run_against(completion(), more=f"prompt = {template}", cases=cases(diff=diff, context="Why"))
    assert server.requests[0].prompt == f'Why|{{"findings": []}}|{diff}'


def test_a_template_without_the_diff_is_refused(run_against):
    server, *runs = run_against(completion(), more='prompt = "Review {dif}"', command=cli_error)
    assert (runs, server.requests) == ([], [])
    assert "has no {diff}" in server.said


def test_a_case_with_no_diff_is_its_own_prompt(run_against):
    server, _ = run_against(completion(), cases=[{"case": "c1", "context": "Name a prime."}])
    assert server.requests[0].prompt == "Name a prime."


def test_the_client_answers_a_bare_prompt(serve):
    server = serve(completion("Seven."))
    arm = OpenAIArm(kind="openai", base_url=server.url, model="x", max_tokens=5, prices=Prices(input=1, output=1))
    spend = Spend(arm.prices)
    assert model_client(arm).ask("Name a prime.", spend).text == "Seven."
    assert (server.requests[0].body["max_tokens"], spend.cost().usd) == (5, pytest.approx(0.0011))


def test_openais_own_api_is_sent_the_newer_token_limit():
    assert "max_completion_tokens" in model_client(OpenAIArm(kind="openai", model="x", max_tokens=5)).body("", {})


@pytest.mark.parametrize(
    ("kind", "body"),
    [
        ("openai", completion(refusal=None)[1] | {"error": None}),
        ("anthropic", {"model": "m", "content": [{"type": "text", "text": ANSWER}], "stop_reason": "end_turn"}),
        ("http", {"model": "m", "comments": [FINDING], "metrics": {"calls": 1}, "queue_seconds": 1}),
    ],
)
def test_no_damaged_reply_stops_the_runner(serve, study_of, kind, body):
    replies = [reply(json.dumps(copy)) for copy in damaged(body)]
    server = serve(reply(body), *replies)
    arm = f'[arms.h]\nkind = "http"\nurl = "{server.url}"\n' if kind == "http" else model_arm(server, kind=kind)
    study = study_of(f"{arm}retries = 0", cases=cases(len(replies) + 1))
    cli("run", study.folder, "--jobs", 8)
    assert len(rows(study, "runs")) == len(replies) + 1


def test_an_endless_reply_is_cut_off(serve, study_of, monkeypatch):
    monkeypatch.setattr(limits, "ARM_OUTPUT_BYTES", 100)
    study = study_of(model_arm(serve(completion())))
    cli("run", study.folder)
    assert [run.error.partition(":")[0] for run in rows(study, "runs")] == ["cut_off"]


def test_a_path_outside_the_change_is_resolved_in_the_repository(serve, make_study, tmp_path):
    repository = Repository(tmp_path / "repository")
    repository.commit({"src/util.py": "x = 1\n"})
    repository.commit({"app.py": "y = 2\n"})
    server = serve(completion(json.dumps({"findings": [FINDING | {"path": "b/src/util.py"}]})))
    study = make_study(protocol=f"repetitions = 1\n{model_arm(server)}")
    cli("case", study.folder, "--repo", repository.folder, "--base", "HEAD~", "--head", "HEAD")
    cli("run", study.folder)
    assert [finding.path for finding in rows(study, "findings")] == ["src/util.py"]
