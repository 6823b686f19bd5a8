"""Streamed replies."""

import json
import socket
import threading
import time

import pytest

from reviewbench.support.failures import Failure
from reviewbench.support.http import transport
from reviewbench.support.http.deadline import Deadline
from reviewbench.support.http.keys import Redactor
from tests.runner.support import ANSWER, FINDING, cases, completion, damaged, model_arm, reply, rows
from tests.support import cli

PRICES = "prices = { input = 2, output = 10 }\n"


def stream(events, end="\n"):
    data = (event if isinstance(event, str) else json.dumps(event) for event in events)
    text = "".join(f": waiting{end}{end}event: part{end}data: {each}{end}{end}" for each in data)
    return reply(text, content_type="text/event-stream")


def pieces(text):
    return [text[start : start + 7] for start in range(0, len(text), 7)]


def chunks(text=ANSWER, finish="stop"):
    deltas = [{"reasoning": "Hm.", "content": None}, *({"content": piece} for piece in pieces(text))]
    return [
        *({"model": "served-1", "choices": [{"delta": delta}], "usage": None} for delta in deltas),
        {"choices": [{"delta": {}, "finish_reason": finish}]},
        {"choices": [], "usage": {"prompt_tokens": 1000, "completion_tokens": 100}},
        "[DONE]",
    ]


def events(text=ANSWER, finish="end_turn"):
    usage = {"input_tokens": None, "output_tokens": 100, "output_tokens_details": {"thinking_tokens": 30}}
    return [
        {"message": {"model": "served-1", "usage": {"input_tokens": 1000, "output_tokens": 1}}},
        {"delta": {"type": "thinking_delta", "thinking": "Hm."}},
        *({"delta": {"type": "text_delta", "text": piece}} for piece in pieces(text)),
        {"delta": {"stop_reason": finish}, "usage": usage},
        {"type": "message_stop"},
    ]


KINDS = pytest.mark.parametrize(("kind", "parts"), [("openai", chunks), ("anthropic", events)])


@pytest.fixture
def run_against(serve, study_of):
    def run(*replies, kind="openai", more="", number=1):
        server = serve(*replies)
        study = study_of(model_arm(server, PRICES + more, kind=kind), cases=cases(number))
        cli("run", study.folder)
        return server.requests, rows(study, "runs"), [finding.text for finding in rows(study, "findings")]

    return run


@KINDS
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_stream_keeps_its_answer_model_and_cost(run_against, kind, parts, end):
    [request], [run], texts = run_against(stream(parts(), end), kind=kind)
    assert request.body["stream"] is True
    assert request.body.get("stream_options") == ({"include_usage": True} if kind == "openai" else None)
    assert (run.status, run.model, run.cost_usd, texts) == ("completed", "served-1", 0.003, [FINDING["text"]])


@KINDS
def test_a_stream_that_ends_at_the_token_limit_is_cut_off(run_against, kind, parts):
    _, [run], _ = run_against(stream(parts(finish="max_tokens")), kind=kind)
    assert (run.error.partition(":")[0], run.cost_usd) == ("cut_off", 0.003)


@KINDS
def test_a_broken_stream_is_sent_again_and_is_not_free(run_against, kind, parts):
    _, [run], texts = run_against(stream(parts()[:-3]), stream(parts()), kind=kind)
    assert (run.status, run.metrics["retries"], len(texts)) == ("completed", 1, 1)
    assert run.cost_usd > 0.003


@KINDS
def test_an_error_within_a_stream_is_a_server_error(run_against, kind, parts):
    failing = stream([*parts()[:3], {"error": {"type": "overloaded_error", "message": "Overloaded"}}])
    _, [run], texts = run_against(failing, kind=kind, more="retries = 0")
    assert (run.error.partition(":")[0], texts) == ("server_error", [])


@KINDS
def test_a_key_that_is_spread_over_events_is_struck(serve, study_of, monkeypatch, kind, parts):
    monkeypatch.setenv("SOME_TOKEN", "0123456789-secret")
    study = study_of(model_arm(serve(stream(parts("0123456789-secret", "content_filter"))), kind=kind))
    cli("run", study.folder)
    assert [row.content for row in rows(study, "raw_outputs")] == ["[key removed]"]


@KINDS
def test_no_damaged_event_stops_the_runner(run_against, kind, parts):
    replies = [stream([json.dumps(part) for part in copy]) for copy in damaged(parts("{}")) if isinstance(copy, list)]
    _, runs, _ = run_against(stream(parts()), *replies[::5], kind=kind, more="retries = 0", number=len(replies) // 5)
    assert len(runs) == len(replies) // 5


def test_a_server_that_refuses_to_stream_is_asked_plainly_from_then_on(run_against):
    refusal = reply({"error": {"message": "Your organization must be verified to stream this model."}}, 400)
    requests, runs, _ = run_against(lambda request: refusal if "stream" in request.body else completion(), number=2)
    assert ["stream_options" in request.body for request in requests] == [True, False, False]
    assert [run.status for run in runs] == ["completed"] * 2


def test_streaming_can_be_turned_off(run_against):
    [request], _, _ = run_against(completion(), more="extra_body = { stream = false }")
    assert (request.body["stream"], "stream_options" in request.body) == (False, False)


def test_connections_are_kept_alive(serve, monkeypatch):
    options = []

    def note(response):
        connection = response.extensions["network_stream"].get_extra_info("socket")
        options.append(bool(connection.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)))

    monkeypatch.setitem(transport._client().event_hooks, "response", [note])
    transport.Transport({}, Redactor()).send(serve(reply({})).url, Deadline(30))
    assert options == [True]


def test_a_stream_that_stalls_times_out():
    ended = threading.Event()

    def stall(listener):
        with listener.accept()[0] as connection:
            connection.sendall(b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n\r\n")
            time.sleep(0.2)
            connection.sendall(b"data: {}\n\n")
            ended.wait(60)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=stall, args=(listener,), daemon=True).start()
        with pytest.raises(Failure) as failure:
            transport.Transport({}, Redactor()).send(f"http://127.0.0.1:{listener.getsockname()[1]}", Deadline(0.5))
    ended.set()
    assert failure.value.cause == "timeout"
