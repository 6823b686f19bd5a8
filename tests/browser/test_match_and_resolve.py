"""Match and Resolve, off the plain path."""

from playwright.sync_api import expect

from reviewbench.concerns.dedup import deduplicate
from reviewbench.oversight.status import study_status
from reviewbench.rating.corrections import SplitRequest, split_card
from reviewbench.store.tables import references
from tests.browser.screens import claim, git_case, go_to, press, saved
from tests.rating.simulated import Rater, verdicts
from tests.support import S, U, cli, finding

LOCK, SLICE = "Callers deadlock on the shared mutex.", "Slicing drops the first character of every upload."
LEAK = "A handle leaks here. " + "Each request opens one more, and none is given back. " * 9 + "So the server stops."
FIX = (
    "--- a/steps.py\n+++ b/steps.py\n@@ -92 +92 @@\n-    return open(rows).read()[1:]\n+    return open(rows).read()\n"
)


def rated_study(make_study, add_tables, repository, raters=1):
    """The wording that describes the first reference is wrongly proposed for another concern."""
    study = make_study(raters)
    git_case(study, repository)
    place = {"path": "steps.py", "line": 92}
    rows = [
        finding("f1", LOCK, concern="k1", **place),
        finding("f2", SLICE, arm="omega", concern="k1", confirmed=False, **place),
        finding("f3", LEAK, concern="k2", **place),
    ]
    texts = ["The first character of an upload is dropped.", "Logging is off."]
    add_tables(
        study,
        findings=rows,
        references=[{"case": "c1", "reference": f"r{n}", "text": text} for n, text in enumerate(texts)],
    )
    deduplicate(study)
    with study.write() as connection:
        connection.execute(
            references.update().filter_by(name="r0").values(fix_message="Read whole uploads", fix_diff=FIX)
        )
    Rater(study, "rater-1").rate_all(lambda text: S if text == LEAK else U)
    return study


def sees(page, text):
    expect(page.get_by_text(text)).to_be_visible()


def click(page, name):
    page.get_by_role("button", name=name).click()


def start(page, title="Match"):
    go_to(page, title)
    click(page, "Start")


def accept_until(page, title):
    """Takes the first answer to each question, at a reader's pace."""
    while not page.get_by_text(title).is_visible():
        page.locator(".footer .primary").click()
        page.wait_for_timeout(450)


def test_a_matcher_keeps_their_work_through_slips_a_split_and_a_lost_reply(
    make_study, add_tables, tmp_path, serve, sign_in
):
    study = rated_study(make_study, add_tables, tmp_path / "repo")
    rater, other = Rater(study, "rater-1"), Rater(study, "rater-2")
    page = sign_in(serve(study), "rater-1")
    start(page)
    click(page, "All different")
    accept_until(page, "The first character of an upload is dropped.")
    expect(page.locator(".tick").first).to_contain_text(SLICE)
    expect(page.locator(".fix .added")).to_have_text("+    return open(rows).read()")
    expect(page.locator(".folded")).to_have_count(1)
    press(page, "x")
    expect(page.locator(".folded")).to_have_count(0)
    for slip in (lambda: press(page, "n", "n"), page.get_by_role("button", name="None of them").dblclick):
        slip()
        sees(page, "Logging is off.")
        press(page, "z")
    press(page, "1", "Enter", "n")

    page.reload()
    click(page, "Start")
    sees(page, "They are not saved yet")
    sees(page, "This case has 3 concerns")
    (past,) = (past for past in rater.history() if past.card.claim == LEAK)
    split_card(study, rater.person, SplitRequest(ticket=past.card.ticket, claims=["One.", "Two."]))
    click(page, "Save this case")
    sees(page, "this case changed while you worked")
    accept_until(page, "The first character of an upload is dropped.")
    expect(page.locator(".tick", has_text=SLICE).get_by_role("checkbox")).to_be_checked()
    accept_until(page, "This case has 4 concerns")

    page.route("**/api/matching/save", lambda route: (route.fetch(), route.abort()), times=1)
    click(page, "Save this case")
    sees(page, "✓ Saved.")
    assert (study_status(study).cases_to_match, cli("log", study.folder).count("rater-1: matching")) == (0, 1)
    assert len(other.deck()) == 3


def test_a_lone_rater_merges_reopens_cancels_and_steps_back(make_study, add_tables, tmp_path, serve, sign_in):
    study = rated_study(make_study, add_tables, tmp_path / "repo")
    page = sign_in(serve(study), "rater-1")
    start(page)
    accept_until(page, "This case has 2 concerns")
    press(page, "1", "2", "m")
    sees(page, "Which of your ratings stands?")
    click(page, "It is supported")
    click(page, "Save this case")
    sees(page, "✓ Saved.")
    assert verdicts(study) == {S: 1}

    def reopen():
        page.get_by_text("Change a matched case").click()
        expect(page.get_by_role("button", name="Read uploads")).to_be_visible()
        click(page, "Read uploads")
        sees(page, "This case has 1 concern")

    reopen()
    click(page, "3 wordings: edit")
    click(page, "All different")
    page.reload()
    reopen()
    click(page, "Resume it")
    accept_until(page, "This case has 3 concerns")
    click(page, "Cancel")
    reopen()
    expect(page.get_by_text("unsaved")).to_have_count(0)

    click(page, "Step back from this change")
    page.get_by_role("dialog").get_by_role("button", name="Step back").click()
    sees(page, "You have stepped back")
    assert verdicts(study) == {"pending": 1}
    click(page, "Undo")
    sees(page, "This case has 1 concern")
    assert verdicts(study) == {S: 1}


def test_two_raters_differ_under_resolve_and_the_lead_closes_it(make_study, add_tables, tmp_path, serve, sign_in):
    study = rated_study(make_study, add_tables, tmp_path / "repo", raters=2)
    Rater(study, "rater-2").rate_all(S)
    server = serve(study)
    a, b = sign_in(server, "rater-1"), sign_in(server, "rater-2")

    def record(page, key):
        expect(claim(page)).to_have_text(LOCK)
        page.get_by_label("Evidence").fill("There is no mutex.")
        press(page, "Escape", key)
        saved(page)

    start(a, "Resolve")
    record(a, "2")
    sees(a, "You proposed unsupported. Waiting for rater-2.")
    start(b, "Resolve")
    record(b, "0")
    click(b, "You proposed not a claim")
    record(b, "2")
    sees(b, "Nothing to resolve")
    assert verdicts(study) == {S: 1, U: 1}
    press(b, "z")
    saved(b)
    assert verdicts(study) == {S: 1, "pending": 1}

    cli("close", study.folder)
    b.get_by_label("Evidence").fill("Agreed.")
    press(b, "Escape", "2")
    sees(b, "Your lead has closed this claim")
    assert verdicts(study) == {S: 1, "unresolved": 1}
