import re
import shlex
import subprocess

from tests.reference import PAGE, reference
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
    project = tmp_path / "project"
    subprocess.run(["git", "init", "-q", project], check=True)
    for code in (
        "def add(item, items):\n    return items\n",
        "import os\n\n\ndef add(item, items=[]):\n    return items\n",
    ):
        (project / "cart.py").write_text(code)
        for step in (["add", "."], ["-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-qm."]):
            subprocess.run(["git", "-C", project, *step], check=True)
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")

    guide = (ROOT / "docs/first-study.md").read_text(encoding="utf-8")
    for language, block in re.findall(r"```(\w+)\n(.*?)```", guide, re.DOTALL):
        if language == "toml":
            (tmp_path / "work/study/study.toml").write_text(block)
        else:
            for line in block.splitlines():
                cli(*shlex.split(line.removeprefix("reviewbench ")))

    arms = cli_json("report", "study")["arms"]
    assert {arm: figures["published"]["pending"] for arm, figures in arms.items()} == {"basic": 1, "strict": 2}
    assert cli_json("status", "study")["concerns"] == 2
    assert len(read_csv(tmp_path / "work/published/worksheet.csv")) == 2


def test_the_python_page_prints_what_it_says(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(encoding="utf-8"), re.DOTALL):
        exec(block, names)
        assert capsys.readouterr().out.splitlines() == re.findall(r"^# Prints: (.*)", block, re.MULTILINE)
    assert (tmp_path / "published/report.html").is_file()
