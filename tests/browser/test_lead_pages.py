from playwright.sync_api import expect

from reviewbench.domain.vocabulary import Role
from reviewbench.export.delivery import zipped
from reviewbench.rating.sign_in import authenticate
from reviewbench.study import Study
from tests.browser.screens import go_to
from tests.intake.tables.test_several_tables_in_a_file import FINDINGS, REFERENCES, RUNS, workbook
from tests.support import cli_json, finding, write_tables


def click(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_a_link_is_made_once_and_ended_only_after_asking(make_study, serve, sign_in):
    study = make_study()
    lead = sign_in(serve(study), "lead-1", Role.LEAD)
    # Scrolling to a list as it opens would close it again.
    lead.set_viewport_size({"width": 1280, "height": 1100})
    link = lead.locator("code", has_text="/join/")

    def works(address):
        return authenticate(study, address.rpartition("/")[2]) is not None

    for name, delay in (("rater-1", 0), ("rater-2", 400)):
        lead.get_by_label("Name").fill(name)
        lead.get_by_role("button", name="Make link").dblclick(delay=delay)
        expect(lead.get_by_text(f"Send this link to {name}")).to_be_visible()
        expect(lead.get_by_role("cell", name=name, exact=True)).to_be_visible()
        expect(lead.get_by_label("Name")).to_be_empty()
    first = link.inner_text()
    expect(lead.get_by_text("Nothing was changed")).to_be_hidden()

    lead.get_by_label("Name").fill("Rater-2")
    click(lead, "Make link")
    expect(lead.get_by_text("already has a link")).to_be_visible()
    assert works(first)
    click(lead, "Replace their link")
    second = link.inner_text()
    assert (works(first), works(second)) == (False, True)

    lead.get_by_role("combobox", name="Revoke a link").click()
    lead.get_by_role("option", name="rater-2").click()
    click(lead, "Revoke")
    click(lead, "Cancel")
    expect(lead.get_by_text("is signed out at once")).to_be_hidden()
    assert works(second)
    click(lead, "Revoke")
    click(lead, "Revoke their link")
    expect(link).to_be_hidden()
    assert not works(second)
    assert sum(entry.what == "invite" for entry in Study(study).log()) == 4


def test_a_lead_uploads_is_warned_and_takes_back(make_study, serve, sign_in, tmp_path):
    study = make_study()
    lead = sign_in(serve(study), "lead-1", Role.LEAD)
    go_to(lead, "Upload")

    def upload(path):
        expect(lead.get_by_test_id("stFileChip")).to_have_count(0)
        lead.locator("input[type=file]").set_input_files(path)

    upload(workbook(tmp_path / "results.xlsx", Findings=FINDINGS, Runs=RUNS, References=REFERENCES))
    lead.get_by_role("button", name="Import", exact=True).dblclick(delay=200)
    expect(lead.get_by_text("Imported 1 case, 1 reference, 2 runs, 1 finding")).to_be_visible()

    edited = [finding("f1", "A leak!"), finding("f2", case="c2")]
    upload(write_tables(tmp_path / "edited", findings=edited) / "findings.csv")
    expect(lead.get_by_text("say which with “It found nothing” or “It did not run”")).to_be_visible()
    lead.get_by_text("It did not run", exact=True).click()
    expect(lead.get_by_text("1 new finding looks like a correction")).to_be_visible()
    click(lead, "Import anyway")
    expect(lead.get_by_text("Imported 1 case, 1 run, 2 findings")).to_be_visible()

    lead.get_by_role("combobox", name="An import can be taken back").click()
    lead.get_by_role("option", name="Import 2").click()
    expect(lead.get_by_text("This removes")).to_be_visible()
    click(lead, "Take back import 2")
    expect(lead.get_by_text("Took back import 2")).to_be_visible()
    assert cli_json("status", study.folder)["findings"] == 1

    other = make_study(findings=[finding("f9", case="c9")])
    (tmp_path / "private.zip").write_bytes(zipped(Study(other).export_files(private=True)))
    upload(tmp_path / "private.zip")
    expect(lead.get_by_text("cannot be taken back")).to_be_visible()
    click(lead, "Import")
    expect(lead.get_by_text("Imported 1 case, 1 run, 1 finding")).to_be_visible()
    go_to(lead, "Progress")
    lead.get_by_text("Audit log").click()
    expect(lead.get_by_role("cell", name="took back import 2")).to_be_visible()
