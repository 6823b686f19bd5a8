"""Damaged copies of good files give a result or a message, and never a traceback."""

import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewbench.domain.diff import parse_diff
from reviewbench.intake.changes.change import as_batch
from reviewbench.intake.changes.fixtures import read_fixtures
from reviewbench.intake.changes.patch import change_of_diff
from reviewbench.intake.changes.plain_prompts import read_prompts
from reviewbench.intake.importing import import_batch
from reviewbench.intake.outputs.model_answers import Prose
from reviewbench.intake.outputs.output_formats import read_output
from reviewbench.intake.saved_output import read_saved_output
from reviewbench.machine.question_prompts import reply_object
from reviewbench.support.errors import UserError
from tests.runner.support import ANSWER, DIFF, FINDING, cases, damaged

ODD_LINES = [
    *("\n", "\r\n", "+\n", "-\n", " \n", "-- \n", "```\n", "\\ No newline at end of file\n", "\0\n"),
    *("--- a/x\n", "+++ b/x\n", "--- /dev/null\n", "+++ /dev/null\n", '--- "a/\\x"\n', "diff --git a/x b/y\n"),
    *("diff -u x y\n", "rename from x\n", "rename to y\n", "new file mode 100644\n", "deleted file mode 100644\n"),
    *("Binary files a/x and b/x differ\n", "GIT binary patch\n", "@@ -1 +1 @@\n", "@@ -0,0 +0,0 @@\n"),
    f"@@ -1,{'9' * 5000} +1 @@\n",
]
PLACE = {"artifactLocation": {"uri": "app.py", "uriBaseId": "SRC"}, "region": {"startLine": 1, "endLine": 2}}
RESULT = {"ruleIndex": 0, "message": {"id": "m", "arguments": ["x"]}, "locations": [{"physicalLocation": PLACE}]}
SARIF_RUN = {
    "tool": {"driver": {"name": "lint", "rules": [{"id": "R", "messageStrings": {"m": {"text": "Bad {0}"}}}]}},
    "invocations": [{"executionSuccessful": True}],
    "originalUriBaseIds": {"SRC": {"uri": "file:///ci/repo/"}},
    "results": [RESULT],
}
INLINE = {"id": 1, "user": {"login": "owl"}, "body": "It leaks.", "path": "app.py", "line": 2, "side": "RIGHT"}
NOTE = {"id": 1, "author": {"username": "owl"}, "body": "It leaks.", "position": {"new_path": "app.py", "new_line": 2}}
OUTPUTS = {
    "sarif": {"version": "2.1.0", "runs": [SARIF_RUN]},
    "rdjson": {
        "source": {"name": "lint"},
        "diagnostics": [{"message": "Bad", "location": {"path": "app.py", "range": {"start": {"line": 1}}}}],
    },
    "github": [INLINE, {"id": 2, "user": {"login": "owl"}, "body": "It hangs.", "created_at": "2026-01-01T00:00:00Z"}],
    "gitlab": [{"notes": [NOTE]}],
    "own": {"findings": [FINDING | {"title": "Crash", "severity": "low"}], "error": None, "metrics": {"calls": 1}},
    "claude": {"type": "result", "subtype": "success", "result": ANSWER, "modelUsage": {"m": {"outputTokens": 1}}},
    "codex": [
        {"type": "item.completed", "item": {"type": "agent_message", "text": ANSWER}},
        {"type": "turn.completed", "usage": {"input_tokens": 1}},
    ],
}
FIXTURE = {
    "id": "f",
    "diff": DIFF,
    "expected_flags": [FINDING | {"id": "r"}],
    "split": "tuning",
    "answer_key": {"a": 1},
}


@st.composite
def patches(draw):
    lines = DIFF.splitlines(keepends=True)
    for _ in range(draw(st.integers(1, 4))):
        at = draw(st.integers(0, len(lines)))
        lines[at : at + draw(st.integers(0, 2))] = draw(st.lists(st.sampled_from(ODD_LINES), max_size=2))
    return "".join(lines)


@given(patches())
def test_a_damaged_patch_is_refused_or_can_be_read_again(tmp_path, patch):
    with suppress(UserError):
        assert parse_diff(change_of_diff(patch, "fix.diff").values["diff"])
    (tmp_path / "f.json").write_text(json.dumps(FIXTURE | {"diff": patch}))
    with suppress(UserError):
        assert parse_diff(as_batch(read_fixtures(tmp_path)).cases[0].diff)


def test_a_damaged_fixture_is_one_case_or_a_message(tmp_path):
    for fixture in damaged(FIXTURE):
        (tmp_path / "f.json").write_text(json.dumps(fixture))
        with suppress(UserError):
            assert len(as_batch(read_fixtures(tmp_path)).cases) == 1


@given(
    st.binary(max_size=20) | st.text(max_size=20).map(str.encode), st.sampled_from(["a.md", "a.gold.md", "a.key.json"])
)
def test_any_bytes_are_a_plain_prompt_or_a_message(tmp_path_factory, content, name):
    folder = tmp_path_factory.mktemp("prompts")
    (folder / "a.md").write_text("Review this lease.")
    (folder / name).write_bytes(content)
    with suppress(UserError):
        assert as_batch(read_prompts(folder)).cases[0].context.strip()


@pytest.mark.parametrize("kind", OUTPUTS)
def test_damaged_output_is_stored_or_refused(make_study, kind):
    study = make_study(cases=cases())
    assert read_saved_output(study, json.dumps(OUTPUTS[kind]).encode(), "o.json", arm="a", case="c1").findings
    for repetition, document in enumerate(damaged(OUTPUTS[kind]), 1):
        content = json.dumps(document).encode()
        with suppress(UserError):
            batch = read_saved_output(study, content, "o.json", arm="a", case="c1", repetition=repetition)
            # Storing is slow, and only odd text can upset it.
            assert import_batch(study, batch) if b"\\u" in content else len(batch.runs) == 1


PIECES = [
    '{"findings":',
    '"comments": ',
    "[",
    "]",
    "{",
    "}",
    '"x"',
    ",",
    "\n",
    "```json\n",
    "<think>",
    "</think>",
    " a",
]


@given(st.lists(st.sampled_from([*PIECES, ANSWER]), max_size=8).map("".join), st.sampled_from(Prose))
def test_no_answer_is_taken_as_clean_without_an_empty_list(answer, prose):
    review = read_output(answer, prose=prose)
    assert review.claims or review.failure or prose in (Prose.SPLIT, Prose.SUMMARY) or "[]" in "".join(answer.split())
    with suppress(ValueError):
        assert isinstance(reply_object(answer), dict)
