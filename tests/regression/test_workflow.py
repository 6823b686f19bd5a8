"""Runs the documented GitHub Actions workflow's commands, in a clone at another path."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from tests.regression.shop import TRUE
from tests.runner.support import Repository
from tests.support import ROOT, S, cli, cli_error, write_tables

PROTOCOL = """
raters = 1
[arms.reviewer]
kind = "command"
command = ["sh", "{study}/review.sh"]
api_key_env = "REVIEWER_KEY"
"""
REVIEWER = 'test "$REVIEWER_KEY" = from-the-secret && cat review.json\n'


def documented_steps():
    workflow = re.search(
        r"```yaml\n(.*?)```", (ROOT / "docs/regression-check.md").read_text(encoding="utf-8"), re.DOTALL
    )[1]
    install, *steps = (" ".join(step.split()) for step in re.findall(r"run: (?:>-)?(.*(?:\n {10}.*)*)", workflow))
    assert install.startswith("pip install")
    return steps


def test_the_workflow_passes_the_arm_as_it_was_and_fails_it_once_it_is_broken(tmp_path):
    origin = Repository(tmp_path / "origin")
    base = origin.commit({"review-study/review.sh": REVIEWER, "review-study/study.toml": PROTOCOL})
    study = origin.folder / "review-study"
    rows = [{"finding": f"f{n}", "case": f"c{n}", "arm": "reviewer", "text": text} for n, text in enumerate(TRUE[:5])]
    for number, row in enumerate(rows):
        # As after a squash merge, only the pull request's own ref leads to the commit.
        origin.git("checkout", "-q", "--detach", base)
        origin.git(
            "update-ref",
            f"refs/pull/{number}/head",
            origin.commit({"review.json": json.dumps({"findings": [{"text": row["text"]}]})}),
        )
    origin.git("checkout", "-q", "main")
    for number, row in enumerate(rows):
        cli(
            "case",
            study,
            "--repo",
            origin.folder,
            "--base",
            base,
            "--head",
            f"refs/pull/{number}/head",
            "--id",
            row["case"],
        )
    ratings = [{"finding": row["finding"], "rater": "rater-1", "verdict": S} for row in rows]
    cli("import", study, write_tables(tmp_path / "tables", findings=rows, ratings=ratings))
    cli("backup", study, study / "finished.db")
    origin.commit({})
    origin.folder = Path(shutil.move(origin.folder, tmp_path / "forge"))
    origin.git("clone", "-q", "--no-local", ".", str(clone := tmp_path / "runner/work"))
    summary = tmp_path / "summary.md"

    def job(**secrets):
        summary.write_text("")
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        environment = os.environ | secrets | {"PATH": path, "GITHUB_STEP_SUMMARY": str(summary)}
        script = "\n".join(documented_steps())
        return subprocess.run(["bash", "-ec", script], cwd=clone, env=environment, capture_output=True, text=True)

    unfetched = cli_error("check", clone / "review-study/finished.db", "--arm", "reviewer")
    assert "Name a full clone with --repo" in unfetched
    passed = job(REVIEWER_KEY="from-the-secret")
    assert passed.returncode == 0 and summary.read_text().startswith("## Passed"), passed.stderr
    assert origin.git("-C", str(clone), "status", "--porcelain", "--ignored") == ""
    assert "REVIEWER_KEY" in cli_error("check", clone / "review-study/finished.db", "--arm", "reviewer")
    (clone / "review-study/review.sh").write_text("echo '{\"findings\": []}'\n")
    assert job(REVIEWER_KEY="from-the-secret").returncode == 3 and TRUE[0] in summary.read_text()
