"""`status`, `run`, looks and `smoke` agree on which runs are missing."""

import pytest

from reviewbench.analysis.ledger.look_taking import look_status
from reviewbench.oversight.status import study_status
from reviewbench.runner.run_plan import make_plan
from reviewbench.smoke.smoke_scope import choose
from reviewbench.smoke.smoke_scoring import score
from tests.runner.support import DIFF, added_file, cases
from tests.support import cli

BOT = '[arms.a]\nkind = "github"\nbot = "rabbit"\napi_url = "http://127.0.0.1:9"\n'
MODEL = '[arms.a]\nkind = "openai"\nmodel = "m"\nbase_url = "http://127.0.0.1:9"\napi_key_env = "NO_SUCH_KEY"\n'
SERVICE = '[arms.a]\nkind = "http"\nurl = "http://127.0.0.1:9"\nbody = { code = "{diff}" }\n'
WITHHOLD = '[collection]\nwithhold_paths = ["secret.py"]\n'
LOOKS = 'baseline = "a"\n[adoption]\n[looks]\nafter = [10]\n[arms.b]\nkind = "imported"\n'
PULL_REQUEST = {"url": "https://example.com/team/app/pull/1", "head": "a" * 40}
SECRET = added_file("secret.py", ["x"])


@pytest.mark.parametrize(
    ("arm", "case", "made", "each_lacks"),
    [
        (BOT, {}, [], 0),
        (BOT, PULL_REQUEST, [], 1),
        (BOT, PULL_REQUEST, [2], 1),
        (MODEL, {}, [], 3),
        (MODEL, {}, [1, 2, 4], 1),
        (MODEL, {"diff": ""}, [], 0),
        (MODEL, {"diff": "", "context": "Review this."}, [], 3),
        (MODEL + 'prompt = "{context}"\n', {}, [], 0),
        (SERVICE, {"diff": "", "context": "Review this."}, [], 0),
        (MODEL + WITHHOLD, {"diff": SECRET, "context": "Adds a secret."}, [], 0),
        (MODEL + WITHHOLD, {"diff": SECRET + DIFF}, [], 3),
    ],
)
def test_every_command_counts_the_same_runs(study_of, arm, case, made, each_lacks):
    given = cases(11, **case)
    done = [("b", 2), *(("a", number) for number in made)]
    runs = [{"case": row["case"], "arm": name, "repetition": number} for row in given for name, number in done]
    study = study_of(LOOKS + arm, 3, cases=given, runs=runs)
    status, scores = study_status(study), score(study, choose(study), study.protocol.smoke)
    assert len(make_plan(study).slots) == status.runs_to_make == scores.can_run == 11 * each_lacks
    assert (scores.arms["a"].missing, scores.arms["b"].missing) == (11 * each_lacks, 0)
    assert bool(status.skipped) == (each_lacks == 0)
    waiting = look_status(study).next.cases_to
    assert (waiting["run"], waiting["import"]) == ((10, 0) if each_lacks else (0, 10))


def test_status_does_not_send_a_lead_to_run_a_bot_on_a_patch(study_of):
    study = study_of(BOT)
    status = study_status(study)
    assert "An arm skips 1 case with no pull request" in status.next_step
    assert status.next_command.startswith("reviewbench import")
    assert "Arm 'a' skips 1 case with no pull request" in cli("run", study.folder, "--dry-run")


def test_status_needs_no_key_or_prompt_file(study_of):
    assert study_status(study_of(MODEL + 'prompt_file = "gone.txt"\n', 2)).runs_to_make == 2


def test_status_reads_an_excerpt_from_which_paths_are_withheld(study_of):
    excerpt = "--- a/app.py\n+++ b/app.py\n@@ -1,40 +1,42 @@\n+total = 0\n"
    assert study_status(study_of(MODEL + WITHHOLD, cases=cases(diff=excerpt))).runs_to_make == 1
