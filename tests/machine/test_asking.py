import threading

import pytest

from reviewbench.domain.protocol.study_toml import parse_protocol
from reviewbench.machine import asking
from reviewbench.machine.judging import plan_judging
from reviewbench.support.errors import UserError
from tests.machine.support import machine, ready_study, stored
from tests.runner.support import completion, reply, rows
from tests.support import cli, cli_error, finding

VERDICT = completion('{"verdict": "supported"}')
PRICES = "prices = { input = 10, output = 100 }"
CALL_USD = 0.02
KEY = "sk-test-4f9a8b7c6d5e"


@pytest.fixture
def cards(make_study, serve):
    def make(number, *replies, **settings):
        server = serve(*replies or [VERDICT])
        claims = [finding(f"f{n}", concern=f"k{n}") for n in range(number)]
        return ready_study(make_study, machine(server, "judge", **settings), findings=claims), server

    return make


@pytest.mark.parametrize(("command", "section"), [("assist", "[machine.assistant]"), ("judge", "[machine.judge]")])
def test_it_is_off_unless_configured(make_study, command, section):
    assert section in cli_error(command, make_study().folder)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[machine]", "add .machine.assistant."),
        ('[machine.judge]\nmodel = "m"', "give kind"),
        ('[machine.judge]\nkind = "openai"', "model' is required"),
        ('[machine.judge]\nkind = "openai"\nmodel = "m"\nprompt = "x"', "line 4.*unknown key 'prompt'"),
        (f'[machine.judge]\nkind = "openai"\nmodel = "m"\napi_key_env = "{KEY}"', "never the key itself"),
    ],
)
def test_a_wrong_section_is_explained(text, cause):
    with pytest.raises(UserError, match=cause):
        parse_protocol(text)


def test_a_dry_run_counts_calls_and_sends_nothing(cards):
    study, server = cards(3, model=PRICES)
    revision = study.revision
    output = cli("judge", study.folder, "--dry-run")
    assert "In all: 3 calls" in output and f"{server.url}/v1/chat/completions" in output and "cost: $0.3" in output
    assert not server.requests and study.revision == revision and "Claim" not in output


@pytest.mark.parametrize(
    ("failing", "cause"),
    [
        (completion('{"verdict": "supported"}', finish="length"), "cut_off"),
        (completion("Supported, I think."), "unparseable"),
        (completion('{"verdict": "maybe"}'), "unparseable"),
        (completion('{"verdict": "\\ud800\\u0000"}'), "unparseable"),
        (completion(None, refusal="No."), "refused"),
        (reply("Down.", 500), "server_error"),
        (None, "connection"),
    ],
)
def test_a_failure_is_recorded_and_only_it_is_asked_again(cards, failing, cause):
    study, server = cards(3, VERDICT, failing, VERDICT, model="retries = 0")
    assert f"Answers: 2. Failures: 1 {cause}." in cli("judge", study.folder)
    assert [failure["cause"] for failure in stored(study, "failure")] == [cause]
    cli("judge", study.folder)
    assert len(stored(study, "judge")) == 3 and [r.prompt for r in server.requests[3:]] == [server.requests[1].prompt]


def test_a_wrong_key_stops_at_once_and_is_kept_nowhere(cards, monkeypatch):
    refusal = reply({"error": {"message": f"Incorrect key {KEY}"}}, 401)
    study, server = cards(5, refusal, model='api_key_env = "HELPER"')
    assert "HELPER is not set" in cli_error("judge", study.folder)
    monkeypatch.setenv("HELPER", KEY)
    message = cli_error("judge", study.folder, "--jobs", 4)
    assert "wrong key" in message and [r.headers["authorization"] for r in server.requests] == [f"Bearer {KEY}"]
    assert KEY not in message + str(rows(study, "machine_answers")) + str(rows(study, "events"))


def test_a_model_that_never_answers_is_not_asked_for_ever(cards):
    study, server = cards(asking.HOPELESS + 5, completion("Hello."))
    assert "all failed" in cli_error("judge", study.folder) and len(server.requests) == asking.HOPELESS


@pytest.mark.parametrize("jobs", [1, 8])
def test_the_cap_holds_across_commands(cards, jobs):
    study, server = cards(12, settings="spending_cap_usd = 0.09", model=f"{PRICES}\nmax_tokens = 100")
    for _ in range(2):
        assert "spending cap" in cli_error("judge", study.folder, "--jobs", jobs)
        assert sum(row.cost_usd for row in rows(study, "machine_answers")) == pytest.approx(4 * CALL_USD)
    cli("judge", study.folder, "--cap", 1)
    assert len(server.requests) == 12


def test_a_cap_without_prices_is_refused(cards):
    study, server = cards(1)
    assert "prices" in cli_error("judge", study.folder, "--cap", 5) and not server.requests


def test_calls_overlap_and_leave_the_study_free_for_writers(cards):
    together = threading.Barrier(3, timeout=20)

    def waiting(_):
        together.wait()
        with study.write():
            return VERDICT

    study, _ = cards(4, VERDICT, waiting)
    assert "Answers: 4. Failures: 0." in cli("judge", study.folder, "--jobs", 3)


@pytest.mark.parametrize("hangs", [False, True])
def test_an_interruption_keeps_what_was_paid_for(cards, monkeypatch, hangs):
    released = threading.Event()

    def interrupted(_):
        asker.interrupt()
        released.wait(20 if hangs else 0)
        return VERDICT

    monkeypatch.setattr(asking, "GRACE_SECONDS", 0.1 if hangs else 20)
    study, _ = cards(5, VERDICT, interrupted, VERDICT, model=PRICES)
    asker = asking.Asker(plan_judging(study))
    outcome = asker.run()
    released.set()
    assert outcome.stop.cause == "interrupted" and len(stored(study, "judge")) == (1 if hangs else 2)
    assert [row.cost_usd > 0 for row in rows(study, "machine_answers")] == [True, True]
