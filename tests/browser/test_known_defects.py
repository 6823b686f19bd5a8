from playwright.sync_api import expect
from sqlalchemy import select

from reviewbench.domain.vocabulary import Role
from reviewbench.store.tables import references
from tests.mining.histories import Project
from tests.support import finding


def press(page, *keys):
    """As a person does, having looked at the candidate."""
    expect(page.locator(".rb")).to_have_attribute("aria-busy", "false")
    page.wait_for_timeout(450)
    for key in keys:
        page.keyboard.press(key)


def test_two_leads_confirm_edit_and_undo(make_study, serve, sign_in, tmp_path):
    study, project = make_study(findings=[finding("f1")]), Project(tmp_path / "shop")
    project.commit("Start", {})
    project.commit("Add tax", {"tax.py": "RATE = 20\n"})
    project.commit("Fix the rate", {"tax.py": "RATE = 0.2\n"})
    project.with_mean()
    project.fix_mean("Fix the <img src=x> crash")
    project.mine(study)
    server = serve(study)
    first, second = (sign_in(server, name, Role.LEAD) for name in ("first", "second"))
    for page in (first, second):
        page.get_by_role("link", name="Known defects").click()
        expect(page.get_by_label("The fix")).to_contain_text("Fix the <img src=x> crash")
    expect(first.get_by_label("The earlier change").locator(".cited")).to_contain_text("len(prices)")

    press(first, "e")
    first.keyboard.type("An empty cart raises.")
    press(first, "Enter", "2")
    first.reload()
    expect(first.get_by_role("textbox")).to_have_value("An empty cart raises.")
    press(first, "a", "a")
    expect(first.get_by_text("1 waiting · 1 accepted · 0 rejected")).to_be_visible()
    with study.read() as connection:
        assert connection.execute(select(*references.c["text", "severity"])).all() == [
            ("An empty cart raises.", "high")
        ]

    press(second, "r")
    expect(second.get_by_role("alert")).to_contain_text("first has already accepted")
    press(second, "r")
    expect(second.get_by_text("Every candidate is decided")).to_be_visible()

    first.reload()
    press(first, "u")
    expect(first.get_by_text("1 waiting · 0 accepted · 1 rejected")).to_be_visible()
    expect(first.get_by_role("textbox")).to_have_value("An empty cart raises.")
