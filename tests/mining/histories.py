"""Small real repositories with defects and their fixes."""

import os
import subprocess

from reviewbench.domain.vocabulary import Role
from reviewbench.mining.candidate_screen import (
    NextCandidateRequest,
    RulingRequest,
    TakeBackRequest,
    next_candidate,
    rule_on_candidate,
    take_back_ruling,
)
from tests.rating.simulated import Rater
from tests.support import cli_json

DAY = 24 * 60 * 60
START = "def total(prices):\n    return sum(prices)\n"
FAULTY = "    return total(prices) / len(prices)\n"
MENDED = "    return total(prices) / len(prices) if prices else LATER_SECRET\n"
MEAN = f"{START}\n\ndef mean(prices):\n{FAULTY}"


class Project:
    def __init__(self, folder):
        self.folder, self.seconds = folder, 1_600_000_000
        folder.mkdir()
        self.git("init", "-q", "--initial-branch=main")

    def git(self, *arguments):
        settings = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        dates = {f"GIT_{role}_DATE": f"{self.seconds} +0000" for role in ("AUTHOR", "COMMITTER")}
        command = ["git", "-C", self.folder, *settings, *arguments]
        return subprocess.run(
            command, check=True, capture_output=True, text=True, env=os.environ | dates
        ).stdout.strip()

    def commit(self, message, files, days=1):
        """A file whose text is None is deleted."""
        self.seconds += days * DAY
        for name, text in files.items():
            path = self.folder / name
            path.parent.mkdir(exist_ok=True)
            path.unlink() if text is None else path.write_bytes(text.encode())
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def merge(self, branch, number, title):
        self.git("checkout", "-q", "main")
        self.git("merge", "-q", "--no-ff", branch, "-m", f"Merge pull request #{number} from o/{branch}\n\n{title}")
        return self.git("rev-parse", "HEAD")

    def with_mean(self):
        self.commit("Start", {"cart.py": START})
        return self.commit("Add the mean price (#7)", {"cart.py": MEAN})

    def fix_mean(self, message="Fix the crash on an empty cart, SECRET_STORY", path="cart.py", days=1):
        return self.commit(message, {path: (self.folder / path).read_text().replace(FAULTY, MENDED)}, days)

    def mine(self, study, *options):
        return cli_json("mine", study.folder, "--repo", self.folder, *options)


class Lead(Rater):
    def __init__(self, study, name="lead", role=Role.LEAD):
        super().__init__(study, name, role)

    def screen(self):
        return next_candidate(self.study, self.person, NextCandidateRequest())

    def rule(self, ruling, candidate=None, text="An empty cart divides by zero.", severity="high"):
        candidate = candidate or self.screen().candidate
        request = RulingRequest(id=candidate.id, ruling=ruling, text=text, severity=severity)
        rule_on_candidate(self.study, self.person, request)

    def take_back(self, candidate_id=None):
        take_back_ruling(self.study, self.person, TakeBackRequest(id=candidate_id or self.screen().last.id))
