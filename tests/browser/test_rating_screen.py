import pytest
from playwright.sync_api import expect

from reviewbench.domain.vocabulary import Role
from reviewbench.study import Study
from tests.analysis.test_looks import MORE, NOISY, PROTOCOL, QUIET, tables
from tests.browser.screens import (
    IMAGINED,
    LEAK,
    LEAK_AGAIN,
    claim,
    git_case,
    go_to,
    out_of_cards,
    press,
    saved,
    two_arm_study,
)
from tests.browser.test_undo import revise_newest
from tests.rating.simulated import Rater, rating_rows, verdicts
from tests.support import S, U, X, cli, finding


@pytest.fixture
def rating(make_study, add_tables, tmp_path, serve, sign_in):
    study = two_arm_study(make_study, add_tables, tmp_path / "repo", '[rating]\nguidelines = "Trace the caller."')
    page = sign_in(serve(study), "rater-1")
    expect(page.locator(".row.cited")).to_be_in_viewport()
    return study, page


def judgments(study):
    return [(row.verdict, row.category, row.severity, row.origin, row.evidence) for row in rating_rows(study)]


def test_by_keyboard_alone(rating):
    study, page = rating
    expect(page.get_by_text("Uploads are returned whole.")).to_be_visible()
    expect(page.get_by_text("Is this claim true of the code?")).to_be_visible()
    press(page, "?")
    expect(page.get_by_role("dialog")).to_contain_text("Trace the caller.")
    press(page, "2", "Escape")

    first = claim(page).inner_text()
    press(page, "1", "Escape", "2")
    expect(page.locator(".options [aria-pressed=true]")).to_have_count(0)
    press(page, "z")
    expect(claim(page)).to_have_text(first)
    press(page, "c", "k", "k", "c", *"123")
    expect(page.get_by_label("Evidence")).to_have_value("")
    press(page, "s", "Enter")
    expect(page.get_by_role("dialog")).to_be_hidden()
    press(page, "3")
    out_of_cards(page)
    cited = "steps.py:92, steps.py:92 (before)"
    assert judgments(study) == [(S, "test", "medium", "introduced", cited), (X, None, None, None, None)]

    press(page, "h")
    expect(page.get_by_role("dialog").locator(".list button")).to_have_count(3)
    press(page, "Enter")
    expect(page.get_by_text("Revising: Unresolved")).to_be_visible()
    press(page, "2")
    out_of_cards(page)
    assert [row.verdict for row in rating_rows(study)] == [S, U]
    press(page, "z")
    expect(page.get_by_text("Revising: Unresolved")).to_be_visible()
    saved(page)
    assert [row.verdict for row in rating_rows(study)] == [S, X]


def test_by_mouse_alone(rating):
    study, page = rating
    page.get_by_role("button", name="File after").click()
    page.locator(".row", has_text="def step_30").click()
    page.locator(".row.cited").click(modifiers=["Shift"])
    expect(page.locator(".row.evidence")).to_have_count(2)
    for name in ("Supported", "Low", "Pre-existing", "Cosmetic"):
        page.get_by_role("button", name=name, exact=True).click()
    saved(page)
    assert judgments(study) == [(S, "cosmetic", "low", "preexisting", "steps.py:91-92")]

    page.get_by_role("button", name="Flag").click()
    page.get_by_role("dialog").get_by_role("button", name="Flag").click()
    page.get_by_role("button", name="Skip").click()
    page.get_by_role("button", name="I wrote this change").click()
    out_of_cards(page)
    assert "rater-1: card flagged" in cli("log", study.folder)


def test_a_stray_citation_is_undone_by_z_and_a_double_click_on_a_dialog_makes_none(rating):
    study, page = rating
    press(page, "2")
    expect(page.locator(".row.cited")).to_be_visible()
    press(page, "c")
    expect(page.locator(".row.evidence")).to_have_count(1)
    press(page, "z")
    expect(page.locator(".row.evidence")).to_have_count(0)

    press(page, "s")
    page.get_by_role("button", name="I need more context").click()
    expect(page.get_by_role("dialog")).to_be_hidden()
    page.locator(".row.cited").hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    press(page, "3")
    saved(page)
    assert judgments(study) == [(U, None, None, None, None), (X, None, None, None, None)]


def test_a_preselected_origin_can_be_changed_and_own_categories_follow_the_four(
    make_study, add_tables, tmp_path, serve, sign_in
):
    study = two_arm_study(make_study, add_tables, tmp_path / "repo", '[rating]\ncategories = { security = "runtime" }')
    page = sign_in(serve(study), "rater-1")
    expect(claim(page)).to_be_visible()
    press(page, "1")
    expect(page.get_by_role("button", name="Introduced")).to_have_attribute("aria-pressed", "true")
    press(page, *"5t3")
    revise_newest(page)
    press(page, *"152", *"111", "4")
    out_of_cards(page)
    assert [(row.category, row.own_category, row.severity, row.origin) for row in rating_rows(study)] == [
        ("runtime", "security", "high", "preexisting"),
        ("runtime", None, "critical", "introduced"),
        ("cosmetic", None, "low", "introduced"),
    ]


def test_any_file_of_the_repository_can_be_searched_and_opened(rating):
    _, page = rating
    press(page, "/")
    page.keyboard.type("step_30")
    expect(page.get_by_text("1 of 1")).to_be_visible()
    press(page, "Shift+Enter")
    page.get_by_role("button", name="caller.py:3").click()
    expect(page.locator(".row.cursor")).to_contain_text("step_30('<b>upload</b>')")
    press(page, "l")
    expect(page.locator(".row.cited .t-keyword")).to_have_text("return")


def test_idle_and_hidden_time_is_left_out(make_study, serve, new_page):
    study = make_study(findings=[finding("f1", LEAK), finding("f2", IMAGINED)])
    page = new_page()
    page.clock.install()
    page.goto(serve(study).link("rater-1"))
    expect(claim(page)).to_be_visible()
    page.clock.fast_forward("30:00")
    press(page, "2")
    hide = "(value) => { Object.defineProperty(document, 'hidden', { value, configurable: true });"
    hide += "document.dispatchEvent(new Event('visibilitychange')) }"
    page.evaluate(hide, True)
    page.clock.fast_forward("00:50")
    page.evaluate(hide, False)
    press(page, "2")
    saved(page)
    idle, hidden = (row.seconds for row in rating_rows(study))
    assert 60 <= idle < 90
    assert hidden < 30


def test_every_kind_of_location_makes_a_useful_card(make_study, add_tables, tmp_path, serve, sign_in):
    practice = '[[rating.calibration]]\nclaim = "Practise."\nverdict = "supported"\nfeedback = "See the slice."'
    study = make_study(1, practice)
    git_case(study, tmp_path / "repo")
    long_diff = "--- a/big.py\n+++ b/big.py\n@@ -0,0 +1,20000 @@\n" + "".join(f"+x = {n}\n" for n in range(1, 20001))
    cases = [
        {"case": "bare", "url": "https://github.com/o/r/pull/1", "head": "abc1234"},
        {"case": "long", "diff": long_diff},
    ]
    unsafe = "Calls `<img src=x onerror=alert(1)>` in __init__ for $x$ -- twice."
    expected = {
        "Nowhere.": ({}, ".row.added", "open(rows)"),
        "Outside the diff.": ({"path": "b/steps.py", "line": 4}, ".row.cited", "def step_1("),
        "Deleted.": ({"path": "steps.py", "line": 92, "side": "left"}, ".row.cited.removed", "return rows"),
        "Unchanged file.": ({"path": "caller.py", "line": 1}, ".row.cited", "from steps"),
        "Far down.": ({"case": "long", "path": "big.py", "line": 19000}, ".row.cited:has(.t-number)", "x = 19000"),
        unsafe: ({"case": "bare", "path": "a.go", "line": 7}, "a[href$='/o/r/blob/abc1234/a.go#L7']", "frozen commit"),
    }
    rows = [finding(f"f{n}", text, concern=f"k{n}", **where) for n, (text, (where, *_)) in enumerate(expected.items())]
    add_tables(study, cases=cases, findings=rows)

    page = sign_in(serve(study), "rater-1")
    expect(claim(page)).to_have_text("Practise.")
    press(page, "2")
    expect(page.get_by_role("dialog", name="Your lead says supported")).to_contain_text("See the slice.")
    press(page, "Enter")
    by_shown_text = {text.replace("`", ""): checks for text, checks in expected.items()}
    while by_shown_text:
        _, selector, text = by_shown_text.pop(claim(page).inner_text())
        expect(page.locator(selector)).to_contain_text(text)
        expect(page.locator(selector)).to_be_in_viewport()
        assert page.locator(".row").count() < 80
        press(page, "2")
    out_of_cards(page)


def test_a_matcher_splits_a_proposal_and_undoes_the_save(rating):
    study, page = rating
    press(page, *"222")
    saved(page)
    Rater(study, "rater-2").rate_all(U)
    go_to(page, "Match")
    page.get_by_role("button", name="Start").click()
    expect(page.locator(".reading")).to_contain_text(LEAK_AGAIN)
    page.get_by_role("checkbox").check()
    page.get_by_role("button", name="Make it a new concern").click()
    page.reload()
    page.get_by_role("button", name="Start").click()
    expect(page.get_by_text("Step 2 of")).to_be_visible()
    while not page.get_by_text("This case has 4 concerns").is_visible():
        press(page, "n" if page.get_by_text("None of them").is_visible() else "Enter")
    press(page, "1", "2", "m")
    expect(page.get_by_text("This case has 3 concerns")).to_be_visible()
    press(page, "z", "Enter")
    expect(page.get_by_text("✓ Saved.")).to_be_visible()
    assert verdicts(study) == {U: 3, "pending": 1}
    press(page, "z")
    expect(page.get_by_text("The save is undone")).to_be_visible()
    expect(page.get_by_text("This case has 4 concerns")).to_be_visible()
    assert verdicts(study) == {U: 3}


def test_a_wording_moved_at_the_last_step_is_checked_against_the_references(rating):
    _, page = rating
    press(page, *"222")
    saved(page)
    go_to(page, "Match")
    page.get_by_role("button", name="Start").click()
    expect(page.get_by_text("Step 1 of")).to_be_visible()
    while not page.get_by_text("This case has 3 concerns").is_visible():
        press(page, "n" if page.get_by_text("None of them").is_visible() else "Enter")
    page.get_by_role("button", name="2 wordings: edit").click()
    press(page, "1", "n")
    expect(page.get_by_text("Which concerns describe this known defect?")).to_be_visible()
    expect(page.locator(".tick")).to_have_count(4)


def test_a_revision_that_undoes_a_settled_look_reopens_the_study_for_raters_and_lead(make_study, serve, new_page):
    store = make_study(1, PROTOCOL, **tables(rated=10, old=[*NOISY, *MORE], new=[*QUIET, *MORE]))
    study, server = Study(store), serve(store)
    study.dedup()
    rater = Rater(store, "rater-1")
    rating, progress = new_page(), new_page()
    links = {rating: f"{server.url}/join/{rater.token}", progress: server.link("lead-1", Role.LEAD)}

    def says_stop():
        answers = [study.look().result == "settled", study.status().settled]
        for page, link in links.items():
            page.goto(link)
        expect(claim(rating)).to_be_visible()
        expect(progress.get_by_text("Audit log")).to_be_visible()
        banner, step = rating.get_by_text("so you can stop"), progress.get_by_text("raters can stop").first
        return [*answers, banner.is_visible(), step.is_visible()]

    assert says_stop() == [True] * 4
    for past in rater.history():
        if past.verdict == U:
            rater.rate(past.card, S, severity="medium", replaces=past.id)
    assert says_stop() == [False] * 4
