"""Raters who use a screen reader, or a keyboard on which brackets need AltGr."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from reviewbench.concerns.dedup import deduplicate
from tests.browser.screens import IMAGINED, claim, go_to, out_of_cards, press, saved, two_arm_study
from tests.rating.simulated import Rater
from tests.support import S, U, finding

RUBRIC = '[rubric.criteria]\naccuracy = "Is what it says true?"'
TWO_FILES = "".join(f"--- a/{name}\n+++ b/{name}\n@@ -1 +1 @@\n-old\n+new\n" for name in ("a.py", "b.py"))
ALT, CTRL = 1, 2


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_axe_finds_nothing_serious_on_a_raters_screens(make_study, add_tables, tmp_path, serve, sign_in, scheme):
    study = two_arm_study(make_study, add_tables, tmp_path / "repo", RUBRIC)
    repeated = [finding(f"r{n}", "Line too long.", arm="zephyrix", path="steps.py", line=n) for n in (4, 40)]
    add_tables(study, findings=repeated)
    page = sign_in(serve(study), "rater-1", color_scheme=scheme)
    found = set()

    def check(screen, ready):
        expect(ready).to_be_visible()
        for violation in Axe().run(page).response["violations"]:
            if violation["impact"] in ("serious", "critical"):
                found.update((screen, violation["id"], node["html"][:200]) for node in violation["nodes"])

    expect(claim(page)).to_be_visible()
    while not page.locator(".repeats").is_visible():
        press(page, "2")
    press(page, "1")
    check("repeats and labels", page.locator(".row.cited"))
    press(page, "Escape", "2")
    for key, ready in {"h": ".list button", "?": "dl"}.items():
        press(page, key)
        check(f"dialog {key}", page.locator(f"dialog {ready}").first)
        press(page, "Escape")
    while claim(page).is_visible():
        press(page, "2")
    out_of_cards(page)
    Rater(study, "rater-2").rate_all(lambda text: S if text == IMAGINED else U)

    for title in ("Resolve", "Score reviews", "Match"):
        go_to(page, title)
        start = page.locator(f".rb.{title.split()[0].lower()} button.primary").first
        check(f"before {title}", start)
        start.click()
        check(title, page.locator(".row").first)
    go_to(page, "Blinding check")
    check("Blinding check", page.get_by_role("heading", name="Did one reviewer write both?"))
    assert not found, "\n".join(map(str, sorted(found)))


def test_the_next_claim_is_announced_and_brackets_can_be_typed_through_altgr(make_study, serve, sign_in):
    rows = [finding(f"f{n}", f"Claim {n}.", concern=f"k{n}", path="a.py", line=1) for n in (1, 2)]
    study = make_study(cases=[{"case": "c1", "diff": TWO_FILES}], findings=rows)
    deduplicate(study)
    page = sign_in(serve(study), "rater-1")
    expect(page.locator(".file-name")).to_have_text("a.py")

    keyboard = page.context.new_cdp_session(page)
    # Windows reports AltGr as Ctrl and Alt, and a Mac types brackets with Option.
    for modifiers, key, shown in ((CTRL | ALT, "]", "b.py"), (ALT, "[", "a.py"), (ALT, "2", "a.py")):
        keyboard.send("Input.dispatchKeyEvent", {"type": "keyDown", "key": key, "modifiers": modifiers})
        expect(page.locator(".file-name")).to_have_text(shown)
    expect(page.get_by_text("0 done")).to_be_visible()

    # A screen reader speaks what changes inside a live region that was already on the page.
    region = page.locator(".rb [aria-live=polite]").element_handle()
    (following,) = {"Claim 1.", "Claim 2."} - {claim(page).inner_text()}
    press(page, "2")
    saved(page)
    assert region.evaluate("(element) => element.isConnected && element.innerText").split() == [
        "a.py:1",
        *following.split(),
    ]
