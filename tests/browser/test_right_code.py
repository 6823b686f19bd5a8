import shutil

import pytest
from playwright.sync_api import expect

from tests.browser.screens import press, saved
from tests.rating.simulated import rating_rows
from tests.rating.viewing import freeze
from tests.runner.support import Repository
from tests.support import cli, finding

BEFORE = "".join(f"old_{number} = 0\n" for number in range(1, 121))
AFTER = "first = 0\n" * 5 + BEFORE.replace("old_90 = 0\nold_91 = 0\n", "new_a = 0\nnew_b = 0\nnew_c = 0\n")


@pytest.fixture
def rating(make_study, add_tables, tmp_path, serve, sign_in):
    repository = Repository(tmp_path / "repo")
    repository.commit({"steps.py": BEFORE})
    repository.commit({"steps.py": AFTER})
    study = freeze(make_study(), repository)
    add_tables(study, findings=[finding("f1", path="steps.py", line=96)])
    cli("dedup", study.folder)
    page = sign_in(serve(study), "rater-1")
    expect(page.locator(".row.cited")).to_contain_text("new_b")
    return study, page


def test_switching_views_keeps_the_place_and_a_range_spans_both_sides(rating):
    study, page = rating
    for view, line in [
        ("File before", "old_90"),
        ("File after", "new_a"),
        ("File before", "old_90"),
        ("Diff", "old_90"),
    ]:
        page.get_by_role("button", name=view).click()
        expect(page.get_by_role("button", name=view)).to_have_attribute("aria-pressed", "true")
        expect(page.locator(".row.cursor")).to_contain_text(line)
    page.locator(".row", has_text="old_90").click()
    page.locator(".row", has_text="new_c").click(modifiers=["Shift"])
    expect(page.locator(".row.evidence")).to_have_count(5)
    press(page, "2")
    saved(page)
    assert rating_rows(study)[0].evidence == "steps.py:90-91 (before), steps.py:95-97"


def test_a_failed_search_says_so_and_gives_the_keys_back(rating, tmp_path):
    study, page = rating
    shutil.rmtree(tmp_path / "repo/.git/objects")
    press(page, "/", "o", "Shift+Enter")
    expect(page.get_by_role("dialog")).to_contain_text("The search failed.")
    press(page, "Escape")
    expect(page.get_by_role("dialog")).to_be_hidden()
    press(page, "2")
    saved(page)
    assert len(rating_rows(study)) == 1


def test_an_ambiguous_path_leaves_the_choice_to_the_rater(make_study, add_tables, tmp_path, serve, sign_in):
    repository = Repository(tmp_path / "repo")
    repository.commit({"redis/health.go": "package redis\nvar cited = 1\n"})
    repository.commit({"kafka/health.go": "package kafka\nvar other = 1\n"})
    study = freeze(make_study(), repository)
    add_tables(study, findings=[finding("f1", path="health.go", line=2)])
    cli("dedup", study.folder)
    page = sign_in(serve(study), "rater-1")
    page.get_by_role("button", name="Search for health.go").click()
    page.get_by_role("dialog").get_by_role("button", name="redis/health.go").click()
    expect(page.locator(".row.cursor")).to_contain_text("var cited")
    expect(page.get_by_text("The change does not touch this file.")).to_be_visible()
