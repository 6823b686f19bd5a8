"""Nothing that reaches a rater names an arm, a run, a finding or another rater's vote."""

import re

import pytest
from playwright.sync_api import expect

from reviewbench.concerns.dedup import deduplicate
from reviewbench.domain.vocabulary import Role
from reviewbench.store.reveals import log_reveal
from reviewbench.web.server import api, downloads
from tests.browser.screens import ARMS, SKIPS, claim, go_to, match_case, out_of_cards, press, rate_cards, two_arm_study
from tests.rating.simulated import Rater
from tests.support import ROOT, S, U

NEVER = [*ARMS, "secret-id-", "secret-severity", "pull/4242"]
NOR_IN_DATA = re.compile(rb'"(arm|run|run_id|repetition|finding|finding_id|concern_id|published)"')
RATERS_PAGES = {"rate", "match", "resolve", "blinding", "score"}
LEAD_PAGES = sorted({path.stem for path in (ROOT / "pages").glob("*.py")} - RATERS_PAGES)
DOWNLOADS = ["/download/sanitized.zip", "/download/report.html", *(route.path for route in downloads.ROUTES)]


class Recorder:
    """Every HTTP response and websocket frame that a page receives."""

    def __init__(self, page):
        self.received = []
        page.route("**/*", self._relay)
        page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: self._keep(socket.url, frame)))

    def _relay(self, route):
        assert route.request.url.startswith("http://127.0.0.1:"), route.request.url
        response = route.fetch(max_redirects=0)
        self._keep(route.request.url, repr(response.headers).encode() + response.body())
        # Chromium lets a page open a socket to this machine only if the page itself came from it.
        route.continue_() if route.request.is_navigation_request() else route.fulfill(response=response)

    def _keep(self, url, content):
        self.received.append((url, content if isinstance(content, bytes) else content.encode()))

    def holding(self, *words):
        return [(url, word) for url, content in self.received for word in words if word.encode() in content.lower()]

    def data(self):
        return [(url.partition("/api/")[2], content) for url, content in self.received if "/api/" in url]


@pytest.fixture
def study(make_study, add_tables, tmp_path):
    study = two_arm_study(
        make_study,
        add_tables,
        tmp_path / "repo",
        f'[rating]\nguidelines = "Doubt {ARMS[0]}."\n[rubric.criteria]\naccuracy = "As right as {ARMS[1]}?"',
    )
    deduplicate(study)
    return study


def test_no_screen_or_route_tells_a_rater_an_arm_or_a_vote(study, serve, new_page):
    other = Rater(study, "rater-other")
    for card in other.deck():
        other.rate(card, S if card.claim == SKIPS else U, evidence="marker-123")
    server, page = serve(study), new_page()
    recorder = Recorder(page)
    page.goto(server.link("rater-1"))

    expect(claim(page)).to_be_visible()
    expect(page.locator(".row.cited")).to_be_visible()
    press(page, "p")
    page.get_by_label("First claim").fill("One.")
    page.get_by_label("Second claim").fill("Two.")
    page.get_by_role("dialog").get_by_role("button", name="Split").click()
    expect(page.get_by_role("dialog")).to_be_hidden()
    with page.expect_response("**/api/deck"):
        press(page, "z")
    page.get_by_label("Find in file").fill("step_30")
    press(page, "Shift+Enter")
    page.get_by_role("button", name="caller.py:3").click()
    expect(page.get_by_text("up to 3 left")).to_be_visible()
    rate_cards(page, 3, lambda _: "2")
    out_of_cards(page)
    press(page, "h")
    expect(page.get_by_role("dialog").get_by_text(SKIPS)).to_be_visible()
    press(page, "Escape")
    assert not recorder.holding("handle_count", "first character of an upload")

    match_case(page)
    page.get_by_text("Change a matched case").click()
    page.get_by_role("button", name="Read uploads").click()
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_text("Cancelled.")).to_be_visible()
    go_to(page, "Blinding check")
    page.get_by_role("button", name="Same reviewer").click()
    go_to(page, "Score reviews")
    for left in ("2 reviews", "1 review"):
        expect(page.get_by_text(f"Up to {left} left")).to_be_visible()
        expect(page.locator(".row.added")).to_be_visible()
        press(page, "4")
    go_to(page, "Resolve")
    expect(page.get_by_text("Resolve disagreements")).to_be_visible()
    assert not recorder.holding("marker-123", "rater-other")
    assert not [name for name, content in recorder.data() if b'"supported"' in content]

    press(page, "Enter")
    expect(page.get_by_text("marker-123")).to_be_visible()
    rate_cards(page, 1, lambda _: "1121", note="You are right.")
    assert not recorder.holding(*NEVER)
    assert not [name for name, content in recorder.data() if NOR_IN_DATA.search(content)]
    assert any(url.startswith("ws:") for url, _ in recorder.received)
    # These three answer with no text at all, and the routes for known defects are a lead's.
    assert {name for name, _ in recorder.data()} | {"step-back", "come-back", "matching/reject"} == {
        route.path[5:] for route in api.ROUTES if not route.path.startswith("/api/defects/")
    }
    page.unroute_all(behavior="ignoreErrors")


@pytest.mark.parametrize("name", ["rater-1", None])
def test_lead_pages_and_downloads_stay_shut_from_a_cold_start(study, serve, new_page, name):
    Rater(study, "lead-1", Role.LEAD)
    log_reveal(study, "lead-1", "test")
    server, page = serve(study), new_page()
    if name:
        token = server.link(name).rpartition("/")[2]
        page.context.add_cookies([{"name": f"reviewbench_{study.key}", "value": token, "url": server.url}])
    recorder = Recorder(page)

    for path in ["results", *LEAD_PAGES]:
        page.goto(f"{server.url}/{path}")
        expect(claim(page) if name else page.get_by_text("Open the personal link")).to_be_attached()
    for path in DOWNLOADS:
        assert page.goto(server.url + path).status == 403
    assert not recorder.holding(*NEVER, "reveal results", "make link")
    page.unroute_all(behavior="ignoreErrors")


def test_a_download_as_the_very_first_request_and_calls_without_a_token_are_refused(study, serve):
    server = serve(study)
    with server.client() as nobody:
        assert nobody.get(DOWNLOADS[0]).status_code == 403
        assert nobody.get("/join/made-up").status_code == 403
        assert {nobody.post(route.path, json={}).status_code for route in api.ROUTES} == {403}
    with server.client() as rater:
        joined = rater.get(server.link("rater-1"))
        assert "httponly" in joined.headers["set-cookie"].lower()
        assert "default-src 'self'" in rater.get("/").headers["content-security-policy"]
        assert rater.post("/api/deck", json={}).status_code == 403
        assert rater.post("/api/deck", content=b" " * 3_000_000).status_code == 413
    assert "/join/" not in server.log.read_text()
