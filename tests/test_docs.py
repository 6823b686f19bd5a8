import re
import shlex

import pytest
from pydantic import ValidationError

from reviewbench.analysis.planning.assumptions import REFERENCED, Assumptions
from reviewbench.analysis.planning.sizing import SECONDS_PER_RATING, Goal
from reviewbench.cli.planning_commands import plan
from reviewbench.domain.protocol.arm_settings import KINDS
from reviewbench.domain.protocol.study_toml import Protocol
from tests.reference import PAGE, reference
from tests.runner.support import Repository
from tests.support import ROOT, cli, cli_json, read_csv

PAGES = [ROOT / "README.md", ROOT / "data/README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_reference_is_what_the_code_generates():
    assert PAGE.read_text(encoding="utf-8") == reference(), "Run: python -m tests.reference"


def listed_keys():
    """The reference's keys, by their table and, where it has one, its kind."""
    listed = {}
    for section in PAGE.read_text(encoding="utf-8").split("## `study.toml`")[1].split("\n### ")[1:]:
        heading, body = section.split("\n\n", 1)
        keys = re.findall(r"`(\w+)`", body) if body.startswith("Keys:") else re.findall(r"\n\| `(\w+)`", body)
        for table in re.findall(r"`(\[.*?\])`", heading) or ["[]"]:
            kinds = [None]
            if table == "[arms.NAME]":
                kinds = re.findall(r"`(\w+)`", heading) or KINDS
            elif table.startswith("[machine."):
                kinds = ["openai", "anthropic"]
            for kind in kinds:
                listed.setdefault((table, kind), set()).update(keys)
    return listed


def complaints(table, kind, key):
    values = {key: None} | ({"kind": kind} if kind else {})
    if table.startswith("[["):
        values = [values]
    for name in reversed(re.findall(r"\w+", table)):
        values = {name: values}
    try:
        Protocol.model_validate(values)
    except ValidationError as error:
        return " ".join(problem["msg"] for problem in error.errors())
    return ""


def test_the_reference_lists_exactly_the_keys_that_are_accepted():
    listed = listed_keys()
    assert {("[]", None), ("[machine.judge]", "anthropic"), ("[arms.NAME]", "imported")} <= listed.keys()
    for (table, kind), keys in listed.items():
        assert [key for key in keys if "unknown key" in complaints(table, kind, key)] == [], (table, kind)
        accepted = re.search(r"The keys here are: (.*?)\.", complaints(table, kind, "zzzz"))[1]
        assert keys == set(accepted.split(", ")), (table, kind)


def test_plans_help_gives_the_defaults_that_it_uses():
    # The help spells them out, because the planner is slow to import.
    helps = {option.name: option.help for option in plan.params if option.name != "folder"}
    for name, value in [*Assumptions(), *Goal()]:
        if value is not None and name != "same_price":
            assert helps[name].endswith(f"Default: {value:g}."), name
    assert f"Default: {REFERENCED:.0%} " in helps["references"]
    assert helps["seconds_per_rating"].endswith(f" {SECONDS_PER_RATING}.")


def without_code_blocks(page):
    return re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL | re.MULTILINE)


def anchors(page):
    """As GitHub makes them, with a number after a heading that is repeated."""
    headings = re.findall(r"^#+ (.*)", without_code_blocks(page), re.MULTILINE)
    slugs = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
    return {f"{slug}-{slugs[:at].count(slug)}" if slug in slugs[:at] else slug for at, slug in enumerate(slugs)}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_leads_to_a_file_and_a_heading(page):
    prose = re.sub(r"`[^`\n]*`", "", without_code_blocks(page))
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[2:] if f"(docs/{page.name})" not in readme] == []


def test_the_first_study_runs_as_written(tmp_path, monkeypatch):
    project = Repository(tmp_path / "project")
    for number in range(30):
        project.commit({"notes.txt": f"{number}\n"})
    project.commit({"cart.py": "def add(item, items):\n    assert item\n    return itms\n"})
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")

    guide = (ROOT / "docs/first-study.md").read_text(encoding="utf-8")
    for block in re.findall(r"```sh\n(.*?)```", guide, re.DOTALL):
        for line in block.splitlines():
            cli(*shlex.split(line.removeprefix("reviewbench ")))

    arms = cli_json("report", "study")["arms"]
    assert {arm: figures["published"]["pending"] for arm, figures in arms.items()} == {"basic": 3, "strict": 6}
    assert cli_json("status", "study")["concerns"] == 2
    assert len(read_csv(tmp_path / "work/published/worksheet.csv")) == 30 * 2 * 3


def test_the_python_page_prints_what_it_says(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(encoding="utf-8"), re.DOTALL):
        exec(block, names)
        assert capsys.readouterr().out.splitlines() == re.findall(r"^# Prints: (.*)", block, re.MULTILINE)
    assert (tmp_path / "published/report.html").is_file()
