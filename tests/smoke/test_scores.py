import json

import pytest

from tests.support import cli, cli_error, cli_json, invoke, read_csv

SETTINGS = """
[smoke]
required_terms = ["fix"]
forbidden_terms = ["as an AI"]
synonyms = { "SQL injection" = ["SQLi"] }
cases.c2 = { source_link = "https://example.com/law", required_terms = ["rent"] }
"""


def run(case, repetition, seconds, **more):
    row = {"case": case, "arm": "a", "repetition": repetition, "seconds": seconds}
    return row | {"cost_usd": 1, "format_compliant": True} | more


def said(case, repetition, text, **more):
    return {"case": case, "arm": "a", "repetition": repetition, "text": text, **more}


@pytest.fixture
def study(make_study):
    return make_study(
        protocol=SETTINGS,
        cases=[{"case": "c1"}, {"case": "c2", "answer_key": '{"risk": "high", "days": 30}'}],
        references=[
            {"case": "c1", "reference": "sql", "text": "SQL injection"},
            {"case": "c1", "reference": "race", "text": "data race"},
            {"case": "c2", "reference": "cap", "text": "no cap"},
        ],
        runs=[
            run("c1", 1, 10),
            run("c1", 2, 20, format_compliant=False),
            run("c1", 3, 90, status="timeout"),
            run("c1", 3, 500, status="excluded", exclusion_reason="outage"),
            run("c2", 1, 30),
        ],
        findings=[
            said("c1", 1, "SQLi fix", arm_severity="High"),
            said("c1", 1, "data race", arm_severity="high"),
            said("c1", 2, "sql injection data"),
            said("c1", 2, "race"),
            said("c1", 2, "As an AI: data race fix", published=False),
            said("c2", 1, "As an AI, fix it.\nRisk: high\nDays: 3\nhttps://example.com/law/7", arm_severity="=1+1"),
        ],
    )


def test_every_figure_is_as_worked_out_by_hand(study):
    arm = cli_json("smoke", study.folder)["arms"]["a"]
    assert {
        name: figure["value"] for name, figure in arm.items() if isinstance(figure, dict) and "value" in figure
    } == (
        pytest.approx(
            {
                "flags": (1 + 0) / 3,
                "required_terms": (1 / 3 + 1) / 3,
                "forbidden_terms": (0 + 1) / 2,
                "source_link": 1,
                "answer_key": 1 / 2,
                "format": (1 / 3 + 1) / 2,
                "consistency": (2 / 6 + 0 + 0) / 3,
                "failure_rate": (1 / 3 + 0) / 2,
                "findings_per_run": (4 / 3 + 1) / 2,
                "median_seconds": 25,
                "p95_seconds": 81,
                "cost_usd": 5,
                "cost_per_run": 5 / 4,
            }
        )
    )
    assert [each["flags_caught"] for each in arm["cases"]["c1"]["runs"]] == [["sql", "race"], ["sql"], []]
    assert (arm["completed"], arm["failed"], arm["excluded"], arm["missing"]) == (3, 1, 1, 0)
    assert arm["severities"] == {"high": 2, "(none)": 2, "=1+1": 1}


def test_what_is_unknown_is_null_with_a_reason(study, add_tables):
    add_tables(
        study,
        runs=[{"case": "c1", "arm": "b", "repetition": 1, "cost_usd": 2}, {"case": "c1", "arm": "b", "repetition": 2}],
    )
    scores = cli_json("smoke", study.folder)
    arm = scores["arms"]["b"]
    for name in ("cost_usd", "cost_per_run", "median_seconds", "consistency", "format", "answer_key"):
        assert arm[name]["value"] is None and arm[name]["reason"]
    assert (arm["known_cost_usd"], arm["flags"]["value"], arm["missing"]) == (2, 0, 1)
    assert arm["cases"]["c2"]["flags"] == {"value": None, "reason": "no counted run"}
    assert "Arm 'b' lacks 1 run." in scores["notes"]
    assert "at least $2.0000" in cli("smoke", study.folder)


def test_every_output_is_labelled_and_no_cell_is_a_formula(study, tmp_path):
    for _ in range(2):
        assert cli("smoke", study.folder, "--out", tmp_path / "out").startswith("UNADJUDICATED")
    assert json.loads((tmp_path / "out" / "smoke.json").read_bytes())["label"] == "unadjudicated"
    tables = {path.stem: read_csv(path) for path in (tmp_path / "out").glob("*.csv")}
    assert {row["label"] for rows in tables.values() for row in rows} == {"unadjudicated"}
    assert [row["flags_missed"] for row in tables["smoke-runs"]] == ["", "race", "sql; race", "cap"]
    assert tables["smoke-cases"][1]["severities"] == "'=1+1: 1"
    assert tables["smoke-cases"][1]["consistency"] == "" and "consistency" in tables["smoke-cases"][1]["reasons"]


def test_an_arms_label_cannot_drive_the_terminal(make_study):
    study = make_study(findings=[said("c1", 1, "Claim", arm_severity="[red]\x9b2J\u202e")])
    shown = cli("smoke", study.folder)
    assert "[red]" in shown and "\x9b" not in shown and "\u202e" not in shown


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ("--at-least flags=0.3 --at-most cost_usd=5 --at-least answer_key=0.5", 0),
        ("--at-least flags=0.34", 3),
        ("--at-most forbidden_terms=0", 3),
        ("--case c2 --at-least consistency=0", 3),
    ],
)
def test_a_threshold_sets_the_exit_code(study, options, code):
    result = invoke("smoke", study.folder, "--json", *options.split())
    assert (result.exit_code, json.loads(result.stdout)["passed"]) == (code, code == 0)
    assert ("FAILED" in result.stderr) == bool(code)


def test_an_option_overrides_the_protocols_threshold(make_study):
    study = make_study(protocol="[smoke]\nat_most.findings_per_run = 0", findings=[said("c1", 1, "Claim")])
    assert invoke("smoke", study.folder).exit_code == 3
    assert "Passed" in cli("smoke", study.folder, "--at-most", "findings_per_run=1")


def test_an_arm_cannot_pass_by_crashing_or_by_not_running(study, add_tables):
    crashes = [run(case, 1, 1, arm="crash", status="failed") for case in ("c1", "c2")]
    add_tables(study, runs=[*crashes, run("c1", 1, 1, arm="half")])
    result = invoke("smoke", study.folder, "--at-most", "median_seconds=100")
    assert result.exit_code == 3
    assert "no run was completed" in result.stdout and "it lacks 1 run" in result.stdout


def test_a_misspelt_case_in_the_settings_is_refused(make_study):
    study = make_study(protocol='smoke.cases.leese.required_terms = ["a"]', findings=[said("lease", 1, "Claim")])
    assert "Did you mean 'lease'" in cli_error("smoke", study.folder)


LEAK = "The file that load_config opens is never closed, so its handle leaks."
PAGING = "Pagination skips the final row, because the loop stops one short."


@pytest.mark.parametrize(
    ("flags", "answer", "caught"),
    [
        ([LEAK, PAGING], "**Bug:** `load_config` leaks a file handle: it opens the file and does not close it.", ["0"]),
        ([LEAK, PAGING], "Consider a shorter name for this variable.", []),
        (["file handle leak"], "The handle of the file leaks.", []),
        (["設定ファイルを開いた後に閉じていないためハンドルが漏れる"], "設定ファイルのハンドルが漏れています", ["0"]),
    ],
)
def test_a_sentence_is_caught_in_other_words_and_a_short_flag_is_not(make_study, flags, answer, caught):
    references = [{"case": "c1", "reference": number, "text": text} for number, text in enumerate(flags)]
    study = make_study(references=references, findings=[said("c1", 1, answer)])
    assert cli_json("smoke", study.folder)["arms"]["a"]["cases"]["c1"]["runs"][0]["flags_caught"] == caught


def test_each_point_of_a_plain_answer_can_catch_a_sentence(make_study):
    study = make_study(
        cases=[{"case": "c1", "context": "Review this design."}],
        references=[{"case": "c1", "reference": text[:3], "text": text} for text in (LEAK, PAGING)],
        findings=[said("c1", 1, "- load_config leaks the file handle.\n- The pagination loop drops the final row.")],
    )
    assert cli_json("smoke", study.folder)["arms"]["a"]["flags"]["value"] == 1
