import re
import shlex

from tests.reference import PAGE, reference
from tests.runner.support import Repository
from tests.support import ROOT, cli, cli_json, read_csv

PAGES = [ROOT / "README.md", ROOT / "data/README.md", *(ROOT / "docs").glob("*.md")]


def test_the_reference_is_what_the_code_generates():
    assert PAGE.read_text(encoding="utf-8") == reference(), "Run: python -m tests.reference"


def test_every_link_leads_to_a_file_and_the_readme_lists_every_page():
    for page in PAGES:
        prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", prose):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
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
