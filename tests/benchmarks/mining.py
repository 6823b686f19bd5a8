"""How well and how fast `mine` traces fixes: python -m tests.benchmarks.mining REPOSITORY [--pydriller VENV]

The repository's developers must write `Fixes: COMMIT` lines. They are hidden, and then taken as the truth.
"""

import argparse
import json
import os
import random
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from reviewbench.domain.vocabulary import Confidence
from reviewbench.intake.changes.branch_history import BranchHistory
from reviewbench.intake.changes.commit_range import open_repository
from reviewbench.mining.commit_log import read_log
from reviewbench.mining.defect_search import DefectSearch
from tests.support import cli

FIXES_LINE = re.compile(r"^ *Fixes: *(?:commit )?([0-9a-f]{7,40})\b.*", re.IGNORECASE | re.MULTILINE)
PYDRILLER = """
import sys
from pydriller import Git
git = Git(sys.argv[1])
for fix in sys.argv[2:]:
    git.get_commits_last_modified_lines(git.get_commit(fix))
"""


def share(part, whole):
    return f"{part} of {whole} ({part / max(whole, 1):.0%})"


def measure_accuracy(repository, last):
    git = open_repository(repository)
    log = read_log(git)
    full_name = {commit.name[:7]: commit.name for commit in log}
    named = {
        commit.name: {full_name.get(name[:7]) for name in FIXES_LINE.findall(commit.body)} - {None}
        for commit in log[:last]
        if len(commit.parents) == 1
    }
    truth = {fix: culprits for fix, culprits in named.items() if culprits}
    hidden = [commit._replace(body=FIXES_LINE.sub("", commit.body)) for commit in log]
    search = DefectSearch(git, BranchHistory(git), hidden)
    fixes = [commit for commit in hidden[:last] if search.is_fix(commit)]
    first = {}
    for step in search.trace([fix for fix in fixes if fix.name in truth]):
        for candidate in step.candidates:
            first.setdefault(candidate.fix, candidate)

    def right(candidates):
        return share(sum(each.introduced in truth[each.fix] for each in candidates), len(candidates))

    print(f"Fixes with a candidate: {share(len(first), len(truth))}. First choices right: {right(first.values())}.")
    for level in Confidence:
        some = [each for each in first.values() if each.confidence == level]
        print(f"  {level}: {share(len(some), len(truth))}, right: {right(some)}")
    others = sum(fix.name not in truth for fix in fixes)
    print(f"Other commits that were taken for fixes: {share(others, len(named) - len(truth))}.")


def timed(*command):
    """The output, and the processor time of the command with every git process that it starts."""
    before = os.times()
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
    after = os.times()
    return output, after.children_user + after.children_system - before.children_user - before.children_system


def measure_speed(repository, last, venv, sample):
    """Ours is the whole command, charged to the fixes that got a candidate. PyDriller's start-up is taken off."""
    with tempfile.TemporaryDirectory() as folder:
        cli("init", study := Path(folder, "study"))
        mine = ["-m", "reviewbench", "mine", study, "--repo", repository, "--last", str(last), "--json"]
        output, ours = timed(sys.executable, *mine)
        fixes = sorted({candidate["fix"] for candidate in json.loads(output)})
        chosen = random.Random(0).sample(fixes, min(sample, len(fixes)))
        # PyDriller writes to the configuration of the repository that it opens.
        timed("git", "clone", "--shared", "--no-checkout", repository, clone := Path(folder, "clone"))
        peer = (venv / "bin/python", "-c", PYDRILLER, clone)
        theirs = (timed(*peer, *chosen)[1] - timed(*peer)[1]) / len(chosen)
    print(f"mine: {ours:.1f} s for {len(fixes)} fixes, {ours / len(fixes):.3f} s each.")
    print(f"PyDriller: {theirs:.3f} s each, on {len(chosen)} of them. Ratio: {theirs * len(fixes) / ours:.1f}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--last", type=int, default=3000, help="commits for accuracy; 0 leaves it out")
    parser.add_argument("--pydriller", type=Path, metavar="VENV", help="a virtual environment that has pydriller")
    parser.add_argument("--timed", type=int, default=500, help="commits for speed")
    parser.add_argument("--sample", type=int, default=20, help="fixes that PyDriller is timed on")
    options = parser.parse_args()
    if options.last:
        measure_accuracy(options.repository, options.last)
    if options.pydriller:
        measure_speed(options.repository, options.timed, options.pydriller, options.sample)
