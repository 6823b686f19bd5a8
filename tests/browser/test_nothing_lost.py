"""No rating is lost or lands on the wrong card, however fast or rough the going."""

import pytest
from playwright.sync_api import expect
from sqlalchemy import select

from reviewbench.store.derived.current_state import IS_RATING
from reviewbench.store.tables import findings, ratings
from tests.browser.screens import claim, press, saved
from tests.rating.simulated import concerns_study, rating_rows
from tests.support import U, X, cli, finding

# Notes, apart from the product, which claim was on screen when each key went down.
WITNESS = """
addEventListener("keydown", (event) => {
  const claim = document.querySelector("[data-testid=claim]")?.textContent;
  const verdict = { 2: "unsupported", 3: "unresolved" }[event.key];
  if (verdict && !event.repeat && !event.target.matches("textarea"))
    sessionStorage.seen = JSON.stringify([...JSON.parse(sessionStorage.seen ?? "[]"), [claim ?? null, verdict]]);
}, true);
"""


@pytest.fixture
def rating(make_study, serve, new_page):
    server, page = serve(concerns_study(make_study, 10, cases=25)), new_page()
    page.context.add_init_script(WITNESS)
    page.goto(server.link("rater-1"))
    expect(claim(page)).to_be_visible()
    return server, page


def stream(page, count):
    for number in range(count):
        press(page, "23"[number % 3 == 0])
        page.wait_for_timeout(10)


def witnessed(page):
    """Keys pressed with no card on screen rate nothing."""
    return [tuple(pair) for pair in page.evaluate("JSON.parse(sessionStorage.seen)") if pair[0]]


def stored(study):
    query = select(findings.c.text, ratings.c.verdict).join(findings).where(IS_RATING).order_by(ratings.c.id)
    with study.read() as connection:
        return [tuple(row) for row in connection.execute(query)]


def test_two_hundred_keys_ten_milliseconds_apart(rating):
    server, page = rating
    stream(page, 200)
    saved(page)
    assert stored(server.study) == witnessed(page)
    assert len(witnessed(page)) == 200


def test_a_held_key_and_a_double_click_rate_one_card_each(rating):
    server, page = rating
    for _ in range(20):
        page.keyboard.down("2")
    page.keyboard.up("2")
    page.get_by_role("button", name="Unresolved").dblclick()
    saved(page)
    assert [verdict for _, verdict in stored(server.study)] == [U, X]


def test_a_reload_in_mid_stream(rating):
    server, page = rating
    page.route("**/api/answers", lambda route: route.abort())
    stream(page, 10)
    expect(page.locator(".save-state")).to_contain_text("10 waiting to save")
    page.unroute("**/api/answers")
    page.reload()
    expect(claim(page)).to_be_visible()
    stream(page, 10)
    saved(page)
    assert stored(server.study) == witnessed(page)
    assert len(witnessed(page)) == 20


def test_a_server_killed_in_mid_stream_with_a_note_half_typed(rating):
    server, page = rating
    stream(page, 8)
    server.kill()
    stream(page, 8)
    press(page, "e")
    page.keyboard.type("Half of 2 or 3")
    expect(page.get_by_text("kept in this browser")).to_be_visible()
    page.wait_for_timeout(4000)
    page.keyboard.type(", typed offline")
    server.start()
    saved(page)
    page.keyboard.type(", and the rest.")
    press(page, "Escape")
    stream(page, 4)
    saved(page)
    assert stored(server.study) == witnessed(page)
    assert len(witnessed(page)) == 20
    notes = [row.evidence for row in rating_rows(server.study)]
    assert notes == [None] * 16 + ["Half of 2 or 3, typed offline, and the rest."] + [None] * 3


def test_a_half_typed_note_survives_a_reload(rating):
    _, page = rating
    shown = claim(page).inner_text()
    page.get_by_label("Evidence").fill("Half a thought")
    page.reload()
    expect(claim(page)).to_have_text(shown)
    expect(page.get_by_label("Evidence")).to_have_value("Half a thought")


def test_the_second_tabs_different_answer_is_refused_in_plain_sight(rating):
    server, page = rating
    other = page.context.new_page()
    other.goto(server.url)
    shown = claim(page).inner_text()
    expect(claim(other)).to_have_text(shown)
    press(page, "2")
    saved(page)
    other.get_by_label("Evidence").fill("My second thoughts")
    press(other, "Escape", "3")
    expect(other.get_by_role("alert").filter(has_text="already answered")).to_contain_text("My second thoughts")
    expect(other.locator(".save-state")).to_have_text("✕ 1 not saved")
    assert stored(server.study) == [(shown, U)]


def test_import_and_report_run_while_a_rater_works(rating, add_tables):
    server, page = rating
    stream(page, 15)
    add_tables(server.study, findings=[finding(f"new-{number}", case="c-new") for number in range(500)])
    stream(page, 15)
    cli("report", server.study.folder)
    stream(page, 15)
    saved(page)
    assert stored(server.study) == witnessed(page)
    assert len(witnessed(page)) == 45
