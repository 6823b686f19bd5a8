"""The one page that a lead forwards, and a report that says only what is known."""

import re

import pytest
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from reviewbench.analysis.study_report import build_report
from reviewbench.demo.build import build_sample
from reviewbench.report.sections.blocks import Table
from reviewbench.report.sections.outline import sections
from reviewbench.support.writing import units
from tests.analysis.studies import generated_tables, small_tables
from tests.analysis.test_default_rule import BUGS, critical, some, tables
from tests.support import S, U, cli, cli_error, cli_json, finding, invoke

RULE = 'baseline = "old"\n[adoption]'
JARGON = re.compile(r"\b(arm|clause|concern|famil|precision|recall|interval|defect|case)", re.IGNORECASE)


def page(study, tmp_path):
    cli("report", study.folder, "--html", tmp_path / "report.html")
    return LexborHTMLParser((tmp_path / "report.html").read_text(encoding="utf-8"))


def said(study, *options):
    return " ".join(cli("report", study.folder, *options).split())


def losing(lost):
    return tables(lambda at: [*BUGS, "grave"] if at < lost else BUGS, references=critical(range(lost)))


@pytest.mark.parametrize("arms", [1, 2, 3, 12])
@pytest.mark.parametrize("protocol", ["", 'baseline = "reviewer-01"\n[adoption]'])
def test_the_summary_is_short_and_plain_and_no_table_has_an_empty_column(make_study, tmp_path, arms, protocol):
    study = make_study(protocol=protocol, **generated_tables(arms, cases=12))
    summary = page(study, tmp_path).css_first("#summary")
    text = summary.text(separator=" ")
    assert len(text.split()) <= 300 and not JARGON.search(text)
    assert study.folder.name in text and "Next:" in text and len(summary.css("svg circle")) == arms
    found = [block for part in sections(build_report(study)) for block in part.blocks if isinstance(block, Table)]
    for table in found:
        assert all(
            any(cell.text.strip("– ") or cell.note for cell in each) for each in zip(*table.cells(), strict=True)
        )


def test_markdown_says_what_the_page_says_and_quotes_each_serious_loss(make_study, tmp_path):
    study = make_study(1, RULE, **losing(8))
    summary = page(study, tmp_path).css_first("#summary")
    summary.css_first("figure").decompose()
    rendered = LexborHTMLParser(MarkdownIt().enable("table").render(cli("report", study.folder, "--markdown")))
    ours, theirs = (re.findall(r"[\w$%]+", each.text(separator=" ")) for each in (summary, rendered.body))
    assert ours == theirs
    assert summary.text().count("It loses the order.") == 8 and "Keep old." in summary.text()


def test_users_text_stays_text_in_markdown(make_study):
    arm = "[x](//example.invalid) <b>|*a* @team"
    study = make_study(**small_tables({("c1", arm, 1): ["bug"], ("c1", "old", 1): []}, {"bug": S}))
    rendered = LexborHTMLParser(MarkdownIt().enable("table").render(cli("report", study.folder, "--markdown")))
    assert not rendered.css("a, b, em") and "@team" not in rendered.text()
    assert arm in rendered.text().replace("\u2060", "")


def test_serious_defects_have_one_meaning_and_are_named_in_words(make_study):
    made = tables(lambda at: [*BUGS, "grave"] if at < 2 else BUGS)
    for row in made["findings"]:
        row |= {"text": "The order is lost.", "concern": "finding-e0116b32"} if row["concern"] == "grave" else {}
    text = said(make_study(1, RULE, **made), "--full")
    assert "The order is lost." in text and "e0116b32" not in text
    assert "2 of 2" in text and "0 of 2" in text and "tested on 2 serious defects" in text


def test_before_matching_it_is_not_known_what_an_arm_missed(make_study, tmp_path):
    study = make_study(
        protocol=RULE,
        references=[{"case": "c1", "reference": "r", "text": "It loses the order.", "severity": "critical"}],
        findings=[finding("f1", arm="old", concern="x"), finding("f2", arm="new", concern="y")],
        matches=[{"finding": "f1", "reference": "r"}],
    )
    row = page(study, tmp_path).css_first(".matrix tbody tr").text()
    assert "Not yet known" in row and "0 of 1" not in row
    assert "It loses the order" not in said(study, "--markdown") and "never catches" not in said(study)


def test_a_matched_defect_is_one_row_with_all_its_words(make_study, tmp_path):
    text = "`total` drops the first item" + ", and more" * 40 + "."
    references = [{"case": "c1", "reference": "r", "text": text}]
    study = make_study(1, **small_tables({("c1", "old", 1): ["bug"]}, {"bug": S}, references, {"bug": ["r"]}))
    (row,) = page(study, tmp_path).css(".matrix tbody tr")
    assert text.replace("`", "") in row.text() and row.css_first("code").text() == "total"


def test_a_figure_from_too_few_cases_says_so(make_study):
    assert "Too few cases" in said(make_study(1, RULE, **tables(cases=range(2))))


def test_counts_that_do_not_give_the_precision_beside_them_get_a_note(make_study):
    runs = {("c1", "old", repetition): ["true", "false"] for repetition in (1, 2, 3)} | {("c2", "old", 1): ["true"]}
    note = "Shares weigh every case the same"
    assert note in said(make_study(1, **small_tables(runs, {"true": S, "false": U})))
    assert note not in said(make_study(1, **tables(cases=range(5))))


@pytest.mark.parametrize(
    ("value", "written"),
    [(0, "$0"), (0.0042, "$0.0042"), (0.07, "$0.07"), (2.7416, "$2.74"), (99.999, "$100"), (1234.5678, "$1,235")],
)
def test_money_is_rounded_as_people_write_it(value, written):
    assert units.dollars(value) == written


def test_pooled_recall_is_a_share_of_what_any_arm_found(make_study):
    arms = cli_json("report", make_study(1, **tables(some("bug", 3), ["bug3", "nit1"], cases=range(5))).folder)["arms"]
    assert [arms[arm]["pooled_recall"]["value"] for arm in ("old", "new")] == [0.75, 0.25]


@pytest.mark.parametrize(
    ("made", "codes"),
    [(tables(), (0, 0)), (tables(cases=range(3)), (0, 3)), (losing(20), (3, 3))],
    ids=["adopt", "inconclusive", "reject"],
)
def test_fail_on_sets_the_exit_code(make_study, made, codes):
    folder = make_study(1, RULE, **made).folder
    assert tuple(invoke("report", folder, "--fail-on", each).exit_code for each in ("reject", "inconclusive")) == codes


def test_fail_on_does_not_pass_a_study_that_decides_nothing(make_study):
    assert "needs a decision" in cli_error("report", make_study(1, **tables()).folder, "--fail-on", "reject")


def test_the_finished_demo_reaches_a_decision_and_says_that_it_is_simulated(tmp_path):
    study = build_sample(tmp_path / "sample", finished=True)
    summary = said(study, "--markdown")
    assert "Adopt zelvik in place of marrowby." in summary and "simulated" in summary
    assert "to deduplicate" not in cli("status", study.folder).replace("(0 to deduplicate)", "")
    study.engine.dispose()


def test_long_names_do_not_lengthen_the_summary(make_study, tmp_path):
    made = generated_tables(12, cases=12)
    for row in (*made["runs"], *made["findings"]):
        row["arm"] = f"the big model at a low {row['arm'][-2:]} heat with our old rule set on"
    summary = page(make_study(protocol="", **made), tmp_path).css_first("#summary")
    assert len(summary.text(separator=" ").split()) <= 300 and summary.css("svg circle")
