"""Z undoes a rater's last action and nothing else, and the screen says "saved" only when it is."""

from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from reviewbench.concerns.dedup import deduplicate
from reviewbench.domain.vocabulary import Exposure
from reviewbench.rating.corrections import SplitRequest, split_card
from reviewbench.store.exposure import expose
from tests.browser.screens import claim, out_of_cards, press, saved
from tests.rating.simulated import Rater, concerns_study, rating_rows, verdicts
from tests.support import S, U, X, finding

FILL_STORAGE = """() => {
  for (let size = 1 << 22, n = 0; size; n++)
    try { localStorage.setItem("filler" + n, "x".repeat(size)) } catch { size >>= 1 }
}"""


@pytest.fixture
def rating(make_study, serve, sign_in):
    study = concerns_study(make_study, 4)
    page = sign_in(serve(study), "rater-1")
    expect(claim(page)).to_be_visible()
    return study, page


def stored(study):
    return [(row.verdict, row.evidence) for row in rating_rows(study)]


def fill_split(page):
    press(page, "p")
    page.get_by_label("First claim").fill("One half.")
    page.get_by_label("Second claim").fill("The other half.")
    press(page, "Control+Enter")


def split(page):
    fill_split(page)
    expect(page.get_by_role("dialog")).to_be_hidden()


@contextmanager
def awaiting(page, call):
    held = []
    page.route(f"**/api/{call}", lambda route: held.append(route))
    yield
    page.wait_for_timeout(200)
    for route in held:
        route.continue_()
    page.unroute(f"**/api/{call}")


def revise_newest(page):
    press(page, "h")
    expect(page.get_by_role("dialog").locator(".list button").first).to_be_focused()
    press(page, "Enter")
    expect(page.get_by_text("Revising:")).to_be_visible()


def test_undo_stops_at_a_flag_and_at_a_split_that_must_stand(rating):
    study, page = rating
    press(page, "2", "f")
    expect(page.get_by_role("dialog")).to_contain_text("a flag cannot be undone")
    press(page, "Control+Enter")
    expect(page.get_by_role("dialog")).to_be_hidden()
    press(page, "z", "z")
    expect(page.locator(".remark")).to_contain_text("A flag cannot be undone")

    split(page)
    other = Rater(study, "rater-2")
    other.rate(next(card for card in other.deck() if card.claim == "One half."), X)
    for _ in range(2):
        with page.expect_response("**/api/undo"):
            press(page, "z")
        expect(page.locator(".remark")).to_contain_text("cannot be undone")
        page.wait_for_timeout(50)
    saved(page)
    assert stored(study) == [(U, None), (X, None)]


def test_a_split_is_undone_after_a_reload_and_from_history(rating):
    study, page = rating
    whole = claim(page).inner_text()
    split(page)
    page.reload()
    expect(claim(page)).to_be_visible()
    press(page, "z")
    expect(claim(page)).to_have_text(whole)
    press(page, "2")

    revise_newest(page)
    split(page)
    press(page, "z")
    expect(page.get_by_text("Revising: Unsupported")).to_be_visible()
    press(page, "3")
    saved(page)
    assert (stored(study), verdicts(study)) == ([(X, None)], {"pending": 4})


def test_a_note_in_history_is_saved_alone_or_discarded_for_good(rating):
    study, page = rating
    press(page, *"1231")
    revise_newest(page)
    page.get_by_label("Evidence").fill("Discarded.")
    press(page, "Escape", "Escape")
    revise_newest(page)
    press(page, *"1341")
    saved(page)
    assert stored(study) == [(S, None)]

    revise_newest(page)
    page.get_by_label("Evidence").fill("Kept.")
    expect(page.get_by_role("button", name="Save the note")).to_be_visible()
    press(page, "Enter")
    saved(page)
    assert [(row.category, row.severity, row.evidence) for row in rating_rows(study)] == [
        ("maintainability", "low", "Kept.")
    ]


def test_stepping_back_is_undone_by_z_or_in_history(rating):
    study, page = rating
    first = claim(page).inner_text()

    def step_back():
        press(page, "s")
        page.get_by_role("button", name="I wrote this change").click()
        expect(page.get_by_role("dialog")).to_be_hidden()
        out_of_cards(page)
        assert stored(study) == []

    press(page, "2")
    step_back()
    press(page, "z")
    expect(page.locator(".remark")).to_contain_text("You are back")
    assert stored(study) == [(U, None)]
    press(page, "z")
    expect(claim(page)).to_have_text(first)
    press(page, "3")
    step_back()
    press(page, "h")
    page.get_by_role("button", name="You stepped back from").click()
    expect(claim(page)).to_be_visible()
    assert stored(study) == [(X, None)]


@contextmanager
def reply_lost(page, call):
    """The server acts, and the page is reloaded without having heard."""
    page.route(f"**/api/{call}", lambda route: (route.fetch(), route.abort()), times=1)
    yield
    expect(page.get_by_text("The server cannot be reached").first).to_be_visible()
    page.reload()
    expect(page.get_by_text("1 done").or_(page.get_by_text("No cards for you right now")).first).to_be_visible()


def test_z_finds_a_split_and_a_step_back_whose_replies_never_came(rating):
    study, page = rating
    press(page, "2")
    whole = claim(page).inner_text()
    with reply_lost(page, "split"):
        fill_split(page)
    assert verdicts(study) == {"pending": 5}
    press(page, "z")
    expect(claim(page)).to_have_text(whole)
    assert (stored(study), verdicts(study)) == ([(U, None)], {"pending": 4})

    with reply_lost(page, "step-back"):
        page.reload()
        expect(claim(page)).to_be_visible()
        press(page, "s")
        page.get_by_role("button", name="I wrote this change").click()
    assert stored(study) == []
    press(page, "z")
    expect(page.locator(".remark")).to_contain_text("You are back")
    assert stored(study) == [(U, None)]


def test_a_quick_second_z_stops_at_a_locked_rating_too(rating):
    study, page = rating
    press(page, "2", "3")
    saved(page)
    newest = rating_rows(study)[-1]
    with study.write() as connection:
        expose(connection, newest.person_id, 1, Exposure.DISCUSSION, newest.finding_id)
    with awaiting(page, "answers"):
        press(page, "z", "z")
    expect(page.get_by_text("this one stands too")).to_be_visible()
    assert stored(study) == [(U, None), (X, None)]


def test_z_passes_an_answer_that_was_refused_in_one_step(rating):
    study, page = rating
    press(page, "2")
    shown, other = claim(page).inner_text(), Rater(study, "rater-2")
    ticket = next(card.ticket for card in other.deck() if card.claim == shown)
    split_card(study, other.person, SplitRequest(ticket=ticket, claims=["One.", "Two."]))
    press(page, "3")
    expect(page.locator(".save-state")).to_have_text("✕ 1 not saved")
    press(page, "z")
    expect(page.locator(".remark")).to_contain_text("nothing to undo")
    assert stored(study) == [(U, None)]
    press(page, "z")
    expect(page.get_by_text("0 done")).to_be_visible()
    expect(page.locator(".save-state")).to_have_text("✕ 1 not saved")
    assert stored(study) == []


def test_z_takes_back_half_an_answer_and_leaves_the_card_before_alone(rating):
    study, page = rating
    press(page, "2")
    second = claim(page).inner_text()
    press(page, "1", "z")
    assert claim(page).inner_text() == second
    press(page, "3")
    saved(page)
    assert stored(study) == [(U, None), (X, None)]


def test_keys_pressed_before_the_server_replies_reach_no_other_card(make_study, serve, sign_in):
    study = concerns_study(make_study, 2, cases=2)
    page = sign_in(serve(study), "rater-1")
    expect(claim(page)).to_be_visible()

    first = claim(page).inner_text()
    with awaiting(page, "deck"):
        press(page, "p")
        page.get_by_label("First claim").fill("One half.")
        page.get_by_label("Second claim").fill("The other half.")
        press(page, "Control+Enter")
        expect(claim(page)).not_to_have_text(first)
        press(page, "Control+Enter")
    expect(page.get_by_role("dialog")).to_be_hidden()
    assert verdicts(study) == {"pending": 5}

    with awaiting(page, "undo"):
        press(page, "z", "2")
    expect(claim(page)).to_have_text(first)
    saved(page)
    assert (rating_rows(study), verdicts(study)) == ([], {"pending": 4})


def test_a_form_stays_until_the_server_replies_so_that_its_refusal_is_seen(rating):
    study, page = rating
    press(page, "p")
    with awaiting(page, "split"):
        press(page, "Control+Enter", "Escape", "Escape")
        page.get_by_role("dialog").locator("header button").click(force=True)
        press(page, "Escape", "2")
    expect(page.get_by_role("dialog")).to_contain_text("Keep one claim in each box")
    press(page, "Escape")
    expect(page.get_by_role("dialog")).to_be_hidden()
    assert stored(study) == []


def test_no_form_opens_on_a_card_that_an_undo_is_about_to_replace(rating):
    _, page = rating
    whole = claim(page).inner_text()
    split(page)
    with awaiting(page, "undo"):
        press(page, "z")
        page.get_by_role("button", name="Skip").click()
    expect(claim(page)).to_have_text(whole)
    assert not page.get_by_role("dialog").is_visible()


def test_full_storage_keeps_the_card_and_never_says_saved(rating):
    study, page = rating
    shown = claim(page).inner_text()
    page.evaluate(FILL_STORAGE)
    page.get_by_label("Evidence").fill("My note.")
    press(page, "Escape", "2")
    page.wait_for_timeout(1200)
    assert (page.locator(".save-state").inner_text(), claim(page).inner_text()) == (
        "✕ Not saved: storage is full",
        shown,
    )
    page.evaluate("localStorage.removeItem('filler0')")
    press(page, "2")
    saved(page)
    assert stored(study) == [(U, "My note.")]


def test_repeats_are_answered_at_once_with_exceptions_and_undone_by_one_key(make_study, serve, sign_in):
    rows = [finding(f"f{n}", "Line too long.", path="a.py", line=n, concern=f"k{n}") for n in range(1, 61)]
    study = make_study(1, findings=rows)
    deduplicate(study)
    page = sign_in(serve(study), "rater-1")
    expect(page.get_by_text("Your answer goes to all 60 places")).to_be_visible()
    press(page, "n", "x", "n", "x", "2")
    expect(page.get_by_text("Your answer goes to both places")).to_be_visible()
    saved(page)
    assert verdicts(study) == {U: 58, "pending": 2}

    press(page, "z")
    expect(page.get_by_text("Your answer goes to 58 of 60 places")).to_be_visible()
    saved(page)
    assert verdicts(study) == {"pending": 60}
    press(page, "x", "z")
    expect(page.get_by_text("Your answer goes to 58 of 60 places")).to_be_visible()
    press(page, "4", "a", "0", "3")
    out_of_cards(page)
    assert verdicts(study) == {S: 58, "not_a_claim": 1, X: 1}
    assert [(row.finding_id, row.verdict) for row in rating_rows(study)[-2:]] == [(2, "not_a_claim"), (3, X)]
    assert {(row.category, row.severity) for row in rating_rows(study)[:58]} == {("cosmetic", "low")}
