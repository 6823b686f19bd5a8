from playwright.sync_api import expect

from tests.browser.screens import claim, go_to, press, rate_cards
from tests.machine.support import answering, machine, ready_study
from tests.runner.conftest import serve as model_server
from tests.support import cli, cli_json, finding

__all__ = ["model_server"]

TRUE, TWISTED = "The list may be empty.", "The lock is released twice."


def reply(shown):
    return {"restatement": "An empty list is possible." if shown["claim"] == TRUE else "The lock is never released."}


def test_a_matcher_rejects_a_restatement_and_the_original_is_rated_afresh(make_study, model_server, serve, sign_in):
    protocol = machine(model_server(answering(reply)), "assistant", settings='tasks = ["restate"]')
    study = ready_study(make_study, protocol, findings=[finding("f1", TRUE), finding("f2", TWISTED)])
    cli("assist", study.folder)

    def published():
        counts = cli_json("report", study.folder)["arms"]["alpha"]["published"]
        return [counts[name] for name in ("findings", "supported", "unsupported", "pending")]

    page = sign_in(serve(study), "rater-1")
    rate_cards(page, 2, lambda _: "1121")
    assert published() == [2, 0, 0, 2]

    go_to(page, "Match")
    page.get_by_role("button", name="Start").click()
    page.locator(".tick", has_text=TWISTED).get_by_role("checkbox").check()
    press(page, "n")
    expect(page.get_by_text("The originals are back")).to_be_visible()
    expect(page.locator(".tick")).to_have_count(1)
    while not page.get_by_role("button", name="Save this case").is_visible():
        press(page, "Enter")
    press(page, "Enter")
    expect(page.get_by_text("✓ Saved.")).to_be_visible()

    go_to(page, "Rate")
    expect(claim(page)).to_have_text(TWISTED)
    rate_cards(page, 1, lambda _: "2")
    assert published() == [2, 1, 1, 0]
