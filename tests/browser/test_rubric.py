import krippendorff
import pytest
from playwright.sync_api import expect

from reviewbench.concerns.dedup import deduplicate
from reviewbench.domain.vocabulary import Role
from reviewbench.oversight.invitations import revoke
from reviewbench.store.events import read_events
from tests.browser.screens import ARMS, go_to, press, saved, two_arm_study
from tests.rating.simulated import Rater
from tests.support import U, cli, cli_json, finding, read_csv

RUBRIC = '[rubric.criteria]\naccuracy = "Is it true?"\n"secret tone" = "Is it kind?"'
SCORES = {
    "rater-1": {"Sound on rent.": "54", "Sound on notice.": "34", "Vague on rent.": "21", "Vague on notice.": "11"},
    "rater-2": {"Sound on rent.": "54", "Sound on notice.": "54", "Vague on rent.": "21", "Vague on notice.": "31"},
}


def test_raters_score_whole_reviews_of_plain_prompts(make_study, serve, sign_in, tmp_path):
    topics = {"rent": "lease", "notice": "employment"}
    study = make_study(
        2,
        RUBRIC,
        cases=[
            {"case": topic, "kind": kind, "context": "Review this clause.", "gold_review": "It is one-sided."}
            for topic, kind in topics.items()
        ],
        findings=[
            finding(f"{arm}-{topic}", f"**{arm}**: {word} on {topic}.", case=topic, arm=arm)
            for topic in topics
            for arm, word in (("zephyrix", "Sound"), ("quillbot9", "Vague"))
        ],
    )
    server = serve(study)
    for name, scores in SCORES.items():
        page = sign_in(server, name)
        expect(page.get_by_text("It is one-sided.")).to_be_visible()
        press(page, "1", "1", "z")
        for _ in scores:
            press(page, *scores[page.get_by_test_id("review").inner_text()])
        expect(page.get_by_text("No reviews to score")).to_be_visible()
        saved(page)
    assert "Rating is done" in cli("status", study.folder)

    report = cli_json("report", study.folder)
    good, poor = (report["rubric"]["arms"][arm] for arm in ("zephyrix", "quillbot9"))
    assert [arm["criteria"]["accuracy"]["mean"]["value"] for arm in (good, poor)] == [4.5, 2]
    assert good["criteria"]["accuracy"]["spread"] == pytest.approx(0.5**0.5)
    assert good["by_kind"]["employment"]["accuracy"]["mean"]["value"] == 4
    accuracy = [[int(given[0]) for given in scores.values()] for scores in SCORES.values()]
    expected = krippendorff.alpha(accuracy, level_of_measurement="ordinal")
    assert report["rubric"]["alpha"]["accuracy"]["value"] == pytest.approx(expected)

    lead = sign_in(server, "lead-1", Role.LEAD)
    go_to(lead, "Results")
    lead.get_by_role("button", name="Reveal results by arm").click()
    expect(lead.locator(".summary tr", has_text="zephyrix")).to_contain_text("4.25")
    lead.get_by_role("tab", name="Whole reviews").click()
    expect(lead.get_by_role("row").filter(has_text="zephyrix").first).to_contain_text("4.50")

    cli("export", study.folder, tmp_path / "public")
    assert len(read_csv(tmp_path / "public/scores.csv")) == 16
    assert not any(b"secret tone" in path.read_bytes().lower() for path in (tmp_path / "public").iterdir())
    cli("export", study.folder, tmp_path / "private", "--private")
    copy = make_study()
    for _ in range(2):
        cli("import", copy.folder, tmp_path / "private")
    assert cli_json("report", copy.folder) == report


def test_a_rater_is_warned_skips_undoes_and_guesses_once(make_study, add_tables, serve, new_page, tmp_path):
    study = two_arm_study(make_study, add_tables, tmp_path / "repository", RUBRIC)
    add_tables(study, findings=[finding("more", "Names are unclear.", arm=ARMS[0])])
    deduplicate(study)
    rater = Rater(study, "rater-1")
    rater.rate_all(U)
    server, page = serve(study), new_page()
    page.goto(f"{server.url}/join/{rater.token}")

    def scores_needed():
        saved(page)
        return cli_json("status", study.folder)["scores_needed"]

    go_to(page, "Score reviews")
    expect(page.get_by_text("locked for good")).to_be_visible()
    assert not any(past.locked for past in rater.history())
    press(page, "Enter")
    expect(page.get_by_text("Up to 2 reviews left")).to_be_visible()
    first = page.get_by_test_id("review").inner_text()
    press(page, "5")
    expect(page.locator(".save-state")).to_be_hidden()
    press(page, "4")
    assert scores_needed() == 3

    page.reload()
    expect(page.get_by_text("Up to 1 review left")).to_be_visible()
    press(page, "z")
    assert (page.get_by_test_id("review").inner_text(), scores_needed()) == (first, 4)
    page.set_viewport_size({"width": 800, "height": 1100})
    expect(page.locator(".row.added")).to_be_in_viewport()
    expect(page.get_by_test_id("review")).to_be_in_viewport()
    page.set_viewport_size({"width": 1280, "height": 720})
    press(page, "s", "s")
    expect(page.get_by_text("No reviews to score")).to_be_visible()
    assert scores_needed() == 0

    go_to(page, "Blinding check")
    # Slowly, so that the page is drawn again between the two clicks.
    page.get_by_role("button", name="Same reviewer").dblclick(delay=400)
    expect(page.get_by_text("✓ Saved")).to_be_visible()
    page.get_by_role("button", name="Next pair").dblclick(delay=400)
    expect(page.get_by_text("✓ Saved")).to_be_hidden()
    revoke(study, "rater-1")
    page.get_by_role("button", name="Same reviewer").click()
    expect(page.get_by_text("Did one reviewer write both?")).to_be_hidden()
    with study.read() as connection:
        assert len(read_events(connection, "blinding_guess")) == 1
