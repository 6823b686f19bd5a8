import json

import pytest
from selectolax.lexbor import LexborHTMLParser

from reviewbench.domain.vocabulary import EventKind, Role
from reviewbench.oversight.invitations import invite
from reviewbench.store.events import read_events
from tests.analysis.studies import generated_tables
from tests.support import S, cli, cli_error, cli_json, finding, rating

HOSTILE = "<img src=//example.invalid/x onerror=alert(1)></script>[bold red]![a](b)"


def reveals(study):
    with study.read() as connection:
        return [event.actor for event in read_events(connection, EventKind.REVEAL)]


@pytest.mark.parametrize(
    ("tables", "step"),
    [
        ({}, "reviewbench case"),
        ({"cases": [{"case": "c1"}]}, "reviewbench run"),
        ({"findings": [finding("f1")]}, "reviewbench dedup"),
        ({"findings": [finding("f1", concern="x")]}, "reviewbench invite"),
    ],
)
def test_an_unfinished_study_explains_the_next_step_in_every_form(make_study, tmp_path, tables, step):
    study = make_study(protocol='baseline = "alpha"\n[adoption]', **tables)
    cli("report", study.folder, "--html", tmp_path / "report.html")
    cli("export", study.folder, tmp_path / "public")
    assert step in " ".join(cli("report", study.folder).split())
    assert step in cli_json("report", study.folder)["next_step"]
    assert step in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_reveal_is_logged_against_the_named_lead_or_every_lead(make_study, tmp_path):
    study = make_study(findings=[finding("f1")])
    invite(study, "lead-1", Role.LEAD)
    cli("report", study.folder, "--lead", "lead-1")
    cli("export", study.folder, tmp_path / "public")
    assert reveals(study) == ["lead-1", None]


def test_a_mistake_reveals_nothing_and_writes_nothing(make_study, tmp_path):
    study = make_study(findings=[finding("f1")])
    assert "Did you mean 'alpha'" in cli_error("report", study.folder, "--baseline", "alpah")
    assert "Did you mean 'alpha'" in cli_error("export", study.folder, tmp_path / "out", "--baseline", "alpah")
    assert "not both" in cli_error("report", study.folder, "--json", "--html", tmp_path / "out")
    assert "not an HTML file" in cli_error("report", study.folder, "--html", study.folder / "study.toml")
    assert "is a file" in cli_error("report", study.folder, "--html", study.folder / "study.toml" / "report.html")
    assert "not a lead" in cli_error("export", study.folder, tmp_path / "out", "--lead", "nobody")
    assert not reveals(study)
    assert not (tmp_path / "out").exists()


def test_the_same_tables_give_the_same_report_in_any_order(make_study):
    tables = generated_tables(cases=6)
    tables["findings"] = [
        {name: value for name, value in row.items() if name != "concern"} for row in tables["findings"]
    ]
    studies = make_study(**tables), make_study(**{kind: rows[::-1] for kind, rows in tables.items()})
    first, second = (cli("report", study.folder, "--baseline", "reviewer-01", "--json") for study in studies)
    assert json.loads(first, parse_constant=pytest.fail) == json.loads(second)


def test_the_monthly_volume_prices_the_reviews(make_study):
    study = make_study(runs=[{"case": "c1", "arm": "a", "cost_usd": 0.5}])
    assert cli_json("report", study.folder, "--monthly-reviews", 40)["arms"]["a"]["cost"]["monthly_usd"] == 20


def test_users_text_stays_text_in_the_terminal_and_in_html(make_study, tmp_path):
    runs = [{"case": HOSTILE, "arm": arm, "seconds": 5, "cost_usd": 1} for arm in ("alpha", HOSTILE)]
    findings = [finding("f1", f"\x1b[2J\u202e{HOSTILE}", case=HOSTILE, path=HOSTILE)]
    study = make_study(
        1, 'baseline = "alpha"\n[adoption]', runs=runs, findings=findings, ratings=[rating("f1", HOSTILE, S)]
    )
    shown = cli("report", study.folder, "--full")
    assert "[bold" in shown and "\x1b" not in shown and "\u202e" not in shown

    cli("report", study.folder, "--html", tmp_path / "report.html")
    page = LexborHTMLParser((tmp_path / "report.html").read_text(encoding="utf-8"))
    assert HOSTILE in page.css_first("#coverage").text()
    assert (len(page.css("img, [src], [onerror], link")), len(page.css("script"))) == (0, 1)
