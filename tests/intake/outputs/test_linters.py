import json
import shutil

import pytest

from reviewbench.intake.outputs.output_formats import read_output
from tests.runner.support import Repository, added_file, cases, rows, script_arm
from tests.support import cli, cli_error

OUTPUTS = {
    "flake8": "./src/a.py:3:1: F821 No such name\n",
    "ruff": "src/a.py:3:1: F821 [*] No such name\nFound 1 error.\n[*] 1 fixable with the `--fix` option.\n",
    "mypy": "src/a.py:3: error: No such name  [name-defined]\nsrc/a.py:3: note: See more\nFound 1 error in 1 file\n",
    "pylint": "************* Module a\nsrc/a.py:3:0: E0602: No such name (undefined-variable)\n\n"
    "-----------------------------------\nYour code has been rated at 0.00/10\n",
    "gcc": "src/a.py: In function 'main':\nsrc/a.py:3:5: warning: No such name [-Wall]\n    3 | a.b:4: c\n      | ^\n",
    "tsc": "src/a.py(3,5): error TS2304: No such name\n",
    "coloured, on Windows": "\x1b[1msrc/a.py\x1b[m:3:1: \x1b[31mF821\x1b[m No such name\r\n",
    "eslint": json.dumps(
        [
            {"filePath": "src/a.py", "messages": [{"ruleId": "no-undef", "message": "No such name", "line": 3}]},
            {"filePath": "b.js", "messages": [{"ruleId": None, "message": "File ignored"}]},
        ]
    ),
}


@pytest.mark.parametrize("tool", OUTPUTS)
def test_a_message_is_read_without_what_names_its_tool(tool):
    review = read_output(OUTPUTS[tool])
    assert review.from_linter and not review.failure
    assert [(claim.path.removeprefix("./"), claim.line, claim.text) for claim in review.claims] == [
        ("src/a.py", 3, "No such name")
    ]


@pytest.mark.parametrize(
    "text",
    [
        "<testsuite/>",
        "12:30:45: starting",
        "[INFO] starting",
        "See app.py:3: it divides by zero.",
        "- app.py:3: it divides by zero.",
        "lib.py:3: DeprecationWarning: old\nTraceback (most recent call last):\n  File 'x'\nKeyError: 1",
    ],
)
def test_any_other_text_is_named_as_an_unknown_format(text):
    review = read_output(text)
    assert not review.claims and "not a known format" in str(review.failure)


def test_saved_lines_are_imported(make_study, tmp_path):
    study, file = make_study(cases=cases()), tmp_path / "saved.txt"
    file.write_text("Looks fine to me.")
    assert "format is unknown" in cli_error("import", study.folder, file, "--arm", "lint", "--case", "c1")
    file.write_text("./app.py:2:5: F821 No such name\n")
    cli("import", study.folder, file, "--arm", "lint", "--case", "c1")
    assert [(row.path, row.line) for row in rows(study, "findings")] == [("app.py", 2)]


@pytest.mark.skipif(not shutil.which("gcc"), reason="it needs gcc")
def test_a_compiler_reports_on_standard_error_and_its_silence_is_clean(make_study):
    arm = '[arms.cc]\ncommand = ["gcc", "-fsyntax-only", "-Wall", "{files}"]\nformat = "lines"\n'
    sources = {"bad": ["int f(void) {", "int unused;", "return 0; }"], "good": ["int f(void) { return 0; }"]}
    changes = [{"case": name, "diff": added_file("a.c", lines)} for name, lines in sources.items()]
    study = make_study(protocol=f"repetitions = 1\n{arm}", cases=changes)
    assert "2 completed. Findings: 1." in cli("run", study.folder)
    assert [(row.path, row.line) for row in rows(study, "findings")] == [("a.c", 2)]


@pytest.mark.parametrize(
    ("printed", "more", "outcome"),
    [("", "", "setup"), (OUTPUTS["pylint"], "", "completed"), ("", "success_codes = [2]", "completed")],
)
def test_pylints_exit_code_for_errors_passes_only_with_a_report(make_study, printed, more, outcome):
    arm = script_arm(f"print({printed!r}); sys.exit(2)", "pylint", more=more)
    study = make_study(protocol=f"repetitions = 1\n{arm}", cases=cases())
    (cli if outcome == "completed" else cli_error)("run", study.folder)
    assert [run.exclusion_reason or run.status for run in rows(study, "runs")] == [outcome]


@pytest.mark.parametrize(
    "said",
    [
        "old.c:1:10: fatal error: dep.h: No such file or directory\ncompilation terminated.",
        "old.c(1): fatal error C1083: Cannot open include file",
        "old.c:1:1: warning: Unused\ncc1: fatal error: b.c: No such file or directory",
    ],
)
def test_a_fatal_error_outside_the_change_is_no_clean_review(make_study, said):
    code = f"sys.exit({said!r} if sys.argv[1] == 'c2' else 0)"
    study = make_study(
        protocol="repetitions = 1\n" + script_arm(code, "{case}", more='format = "lines"'), cases=cases(2)
    )
    cli("run", study.folder)
    clean, stopped = rows(study, "runs")
    assert (clean.status, stopped.status) == ("completed", "failed") and "fatal error" in stopped.error


def test_a_message_that_quotes_a_fatal_error_is_only_a_finding():
    review = read_output("a.py:3:1: W100 Misspelt in 'fatal error: no disk'\n")
    assert review.claims and not review.failure


@pytest.mark.parametrize("form", ["sarif", "rdjson", "concise"])
def test_findings_in_a_notebook_are_kept_on_the_file_with_no_line(make_study, tmp_path, form):
    def notebook(*sources):
        cell = {"cell_type": "code", "execution_count": None, "metadata": {}, "outputs": []}
        cells = [cell | {"source": [source]} for source in sources]
        return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}, indent=1)

    repository = Repository(tmp_path / "repo")
    base = repository.commit({"n.ipynb": notebook("x = 1")})
    head = repository.commit({"n.ipynb": notebook("x = 1", "print(nope)", "print(nope)"), "a.py": "print(nope)\n"})
    command = ["ruff", "check", "--select", "F821", "--output-format", form, "{files}"]
    study = make_study(protocol=f"repetitions = 1\n[arms.lint]\ncommand = {json.dumps(command)}")
    cli("case", study.folder, "--repo", repository.folder, "--base", base, "--head", head)
    cli("run", study.folder)
    assert [(row.path, row.line) for row in rows(study, "findings")] == [("a.py", 1), *[("n.ipynb", None)] * 2]
