import json

import pytest

from reviewbench.domain.vocabulary import RunStatus
from reviewbench.intake.importing import import_batch
from reviewbench.intake.outputs.output_formats import read_output
from reviewbench.intake.saved_output import read_saved_output
from reviewbench.support.errors import UserError
from tests.runner.support import ANSWER, cases, rows, script_arm
from tests.support import cli, cli_json

HEAD = "a" * 40
BOT = {"login": "rabbit[bot]", "type": "Bot"}
CLAIM = "`mean` divides by zero when `values` is empty, so the request crashes."
OTHER = "`sum` raises a TypeError when `values` holds None, which the caller can pass."
FIRST = {"id": 1, "user": BOT, "body": CLAIM, "path": "app.py", "line": 9, "original_line": 2, "commit_id": HEAD}
SECOND = FIRST | {"id": 2, "body": OTHER, "side": "LEFT"}


@pytest.fixture
def study(make_study):
    return make_study(cases=cases(head=HEAD))


def read(study, content, **options):
    text = content if isinstance(content, str | bytes) else json.dumps(content)
    saved = text.encode() if isinstance(text, str) else text
    return read_saved_output(study, saved, "saved.json", **({"arm": "a", "case": "c1"} | options))


@pytest.mark.parametrize(
    "saved",
    [
        json.dumps([FIRST, SECOND]),
        json.dumps([FIRST]) + json.dumps([SECOND]),
        json.dumps([[FIRST], [FIRST, SECOND]]),
        f"{json.dumps(FIRST)}\r\n{json.dumps(SECOND)}".encode("utf-16"),
    ],
    ids=["merged", "pages", "slurped with overlap", "lines in UTF-16"],
)
def test_github_comments_read_the_same_however_they_were_saved(study, saved):
    found = [(f.text, f.path, f.line, f.side) for f in read(study, saved).findings]
    assert found == [(CLAIM, "app.py", 2, "right"), (OTHER, "app.py", 2, "left")]


def test_importing_twice_changes_nothing_and_another_file_is_refused(study):
    assert import_batch(study, read(study, ANSWER))
    assert not import_batch(study, read(study, ANSWER))
    with pytest.raises(UserError, match="the repetition argument"):
        read(study, ANSWER.replace("zero", "one"))
    import_batch(study, read(study, ANSWER.replace("zero", "one"), repetition=2))
    assert (len(rows(study, "runs")), len(rows(study, "findings"))) == (2, 2)


def test_replies_people_and_other_commits_are_left_out_and_counted(study):
    person = SECOND | {"id": 3, "user": {"login": "lead-1", "type": "User"}}
    batch = read(study, [FIRST, SECOND | {"in_reply_to_id": 1}, person, SECOND | {"id": 4, "commit_id": "b" * 40}])
    assert [finding.text for finding in batch.findings] == [CLAIM]
    assert batch.notes == ["Left out 1 reply, 1 comment by someone else, 1 comment on another commit."]
    assert batch.runs[0].model == "rabbit"


@pytest.mark.parametrize("text", ["é 主 ⚠️", "The tree is drawn with ├⌐"])
def test_text_saved_as_utf_16_is_kept_as_written(study, text):
    assert read(study, f'{{"findings": [{{"text": "{text}"}}]}}'.encode("utf-16")).findings[0].text == text


def test_a_case_whose_diff_is_an_excerpt_takes_an_output(make_study):
    study = make_study(cases=cases(diff="--- a/app.py\n+++ b/app.py\n@@ -1,40 +1,42 @@\n+total = 0\n"))
    import_batch(study, read(study, {"findings": [{"text": CLAIM, "path": "app.py", "line": 2}]}))
    assert [(finding.path, finding.line) for finding in rows(study, "findings")] == [("app.py", 2)]


def test_two_bots_in_one_file_need_an_author(study):
    comments = [FIRST, SECOND | {"user": {"login": "hare[bot]"}}]
    with pytest.raises(UserError, match=r"hare\[bot\], rabbit\[bot\]. Choose with the author argument"):
        read(study, comments)
    assert [finding.text for finding in read(study, comments, author="hare").findings] == [OTHER]
    with pytest.raises(UserError, match="nothing by 'fox'"):
        read(study, comments, author="fox")


def test_gitlab_discussions(study):
    note = {"author": {"username": "rabbit"}, "body": CLAIM}
    removed = {"old_path": "old.py", "new_path": "app.py", "old_line": 4, "new_line": None, "head_sha": HEAD}
    discussions = [
        {"notes": [note | {"position": removed}, note | {"body": "Thanks"}]},
        {"notes": [note | {"system": True}]},
    ]
    batch = read(study, discussions)
    assert [(f.text, f.path, f.line, f.side) for f in batch.findings] == [(CLAIM, "old.py", 4, "left")]
    assert batch.notes == ["Left out 1 reply."]


def test_a_quota_notice_is_an_incomplete_run(study):
    batch = read(study, [{"user": BOT, "body": "Review skipped: you have reached your monthly quota of reviews."}])
    assert (batch.runs[0].status, batch.findings) == ("incomplete", [])


def test_a_claim_repeated_in_the_summary_is_one_finding(study):
    summary = {"id": 9, "user": BOT, "commit_id": HEAD, "body": f"Found 2 issues:\n\n1. {CLAIM}\n\n2. {OTHER}\n"}
    assert [finding.text.split()[-1] for finding in read(study, [summary, FIRST]).findings] == ["crashes.", "pass."]


def test_a_repeated_claim_and_another_on_the_same_line_are_two_concerns(study, tmp_path):
    summary = {"id": 9, "user": BOT, "commit_id": HEAD, "body": f"Found 1 issue:\n\n1. {CLAIM}\n"}
    (tmp_path / "saved.json").write_text(json.dumps([FIRST, FIRST | {"id": 8, "body": OTHER}, summary]))
    cli("import", study.folder, tmp_path / "saved.json", "--arm", "bot", "--case", "c1")
    cli("dedup", study.folder)
    assert cli_json("status", study.folder)["concerns"] == 2


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        ("", "it is empty"),
        ("[]", "does not show that a review took place"),
        ('{"a": 1}', "not SARIF"),
        ('{"runs": [', "line 1: not valid JSON"),
        ('{"runs": [{"results": [{}]}]}', "runs.0.results.0.message"),
        ('{"message": "Not Found", "status": "404"}', "saved.json"),
        (json.dumps([FIRST]) + '{"message": "API rate limit exceeded"}', "one of its pages is an error"),
        (json.dumps([[FIRST], {"message": "Server Error"}]), "one of its pages is an error"),
    ],
)
def test_a_bad_file_is_the_users_to_mend(study, saved, cause):
    with pytest.raises(UserError, match=cause):
        read(study, saved)


def test_a_misspelt_case_is_not_created(study):
    with pytest.raises(UserError, match="no case 'c11'"):
        read(study, ANSWER, case="c11")


def test_the_arms_key_is_struck_from_saved_output_whatever_its_variable_is_called(make_study, monkeypatch):
    monkeypatch.setenv("OWL_PASS", "owl-12345678")
    study = make_study(protocol='[arms.a]\ncommand = ["owl"]\napi_key_env = "OWL_PASS"', cases=cases())
    assert "owl-12345678" not in repr(read(study, {"findings": ["It logs owl-12345678."]}))


def test_a_tools_error_cannot_drive_the_terminal(study):
    assert "\x1b" not in "".join(read(study, {"findings": [], "error": "\x1b[2J"}).notes)


@pytest.mark.parametrize(("start", "end"), [(1, 2), (1.0, 2.0), ("1", "2")])
def test_a_range_keeps_its_start_however_its_numbers_were_saved(study, start, end):
    [found] = read(study, [FIRST | {"original_start_line": start, "original_line": end}]).findings
    assert (found.line, found.end_line) == (1, 2)


@pytest.mark.parametrize(("hour", "status"), [(12, "completed"), (10, "incomplete")])
def test_a_clean_review_counts_only_if_it_came_after_the_notice(study, hour, status):
    notice = {"id": 1, "user": BOT, "body": "Review in progress…", "created_at": "2026-01-01T11:00:00Z"}
    clean = {"id": 2, "user": BOT, "body": "LGTM", "commit_id": HEAD, "submitted_at": f"2026-01-01T{hour}:00:00Z"}
    assert read(study, [notice, clean]).runs[0].status == status


def gitlab_note(body, commit, hour):
    position = {"new_path": "app.py", "new_line": 2, "head_sha": commit}
    at = f"2026-01-01T{hour}:00:00Z"
    return {"notes": [{"author": {"username": "rabbit"}, "body": body, "position": position, "created_at": at}]}


@pytest.mark.parametrize(
    "pushes",
    [
        [],
        [
            {
                "notes": [
                    {
                        "system": True,
                        "body": "added 1 commit\n\n<ul><li>bbbbbbbb - Fix</li></ul>",
                        "created_at": "2026-01-01T12:00:00Z",
                    }
                ]
            }
        ],
        [
            {"head_commit_sha": sha, "created_at": f"2026-01-01T{hour}:00:00Z"}
            for sha, hour in (("b" * 40, 12), (HEAD, 10))
        ],
    ],
    ids=["by the notes beside it", "by a system note", "by versions"],
)
def test_a_gitlab_note_that_was_not_fixed_counts_though_it_moved_to_a_later_commit(study, pushes):
    notes = [gitlab_note(CLAIM, HEAD, 11), gitlab_note(OTHER, "b" * 40, 11), gitlab_note("Later.", "b" * 40, 13)]
    assert [finding.text for finding in read(study, [notes, pushes]).findings] == [CLAIM, OTHER]


def test_a_gitlab_note_that_moved_onto_the_frozen_commit_is_an_earlier_review(study):
    versions = [{"head_commit_sha": HEAD, "created_at": "2026-01-01T12:00:00Z"}]
    notes = [gitlab_note(CLAIM, HEAD, 11), gitlab_note(OTHER, HEAD, 13)]
    assert [finding.text for finding in read(study, [notes, versions]).findings] == [OTHER]


def test_gitlab_notes_that_cannot_be_dated_ask_for_the_versions(study):
    with pytest.raises(UserError, match="add the merge request's versions"):
        read(study, [gitlab_note(CLAIM, "b" * 40, 11)])


def test_copilots_coding_agent_is_not_its_reviewer(study):
    apps = {"copilot-pull-request-reviewer": FIRST, "copilot-swe-agent": SECOND}
    saved = [
        comment | {"user": {"login": "Copilot", "type": "Bot", "html_url": f"https://github.com/apps/{app}"}}
        for app, comment in apps.items()
    ]
    assert [finding.text for finding in read(study, saved, author="Copilot").findings] == [CLAIM]


def graphql(threads, **more):
    return {"data": {"repository": {"pullRequest": {"reviewThreads": {"nodes": threads, **more}}}}}


def test_a_graphql_thread_keeps_its_original_place_and_drops_its_replies(study):
    first = {"author": {"login": "rabbit"}, "body": CLAIM, "originalCommit": {"oid": HEAD}, "commit": {"oid": "b" * 40}}
    place = {"path": "app.py", "line": None, "originalLine": 2, "originalStartLine": 1, "diffSide": "LEFT"}
    thread = place | {"comments": {"edges": [{"node": first}, {"node": first | {"body": "Thanks"}}]}}
    [found] = read(study, graphql([thread])).findings
    assert (found.text, found.line, found.end_line, found.side) == (CLAIM, 1, 2, "left")
    with pytest.raises(UserError, match="more comments follow"):
        read(study, graphql([thread], pageInfo={"hasNextPage": True}))
    with pytest.raises(UserError, match="one of its pages is an error"):
        read(study, graphql([thread]) | {"errors": [{"message": "Timeout"}]})


@pytest.mark.parametrize(
    ("account", "without_findings", "with_findings"),
    [
        ({"success": False}, "failed", "failed"),
        ({"status": "completed", "isError": True}, "failed", "failed"),
        ({"success": False, "timed_out": True}, "timeout", "timeout"),
        ({"cancelled": True}, "incomplete", "incomplete"),
        ({"status": "processing"}, "incomplete", "incomplete"),
        ({"errors": ["The model call failed"]}, "failed", "completed"),
        ({"exit_code": 1}, "failed", "completed"),
        ({"has_errors": True}, "failed", "completed"),
        ({"status": "completed", "review_status": "pending", "errors": ["a.png: not text"]}, "completed", "completed"),
        ({"status": "incomplete", "error_message": "quota"}, "incomplete", "incomplete"),
        ({"result": "accepted", "err_msg": "ok", "errors": {"count": 0}}, "completed", "completed"),
        ({"conclusion": "failure"}, "failed", "completed"),
        ({"errors": [{"level": "warn", "type": "PartialParsing"}]}, "completed", "completed"),
        ({"ok": True, "errors": 0, "error_message": "", "timeout": 60, "skipped": ["a.png"]}, "completed", "completed"),
    ],
)
def test_output_that_calls_itself_unfinished_is_no_clean_review(study, account, without_findings, with_findings):
    for findings, status in (([], without_findings), ([CLAIM], with_findings)):
        text = json.dumps({"findings": findings} | account)
        assert read(study, text).runs[0].status == status
        assert RunStatus.after(read_output(f"Starting up\n{text}").failure) == status


TOKENS = {"metrics": {"uncached_input_tokens": 100_000, "output_tokens": 10_000}}


@pytest.mark.parametrize(
    ("more", "account", "expected"),
    [
        ("prices = { input = 3, output = 15 }", TOKENS | {"cost_usd": 9}, ("completed", 0.45, None)),
        ("prices = { per_run = 0.5 }", {"cost_usd": 0.01}, ("completed", 0.5, None)),
        ("prices = { per_run = 0.5 }", {"cost_usd": 0.01, "cost_basis": "billed"}, ("completed", 0.01, None)),
        ("prices = { per_hour = 2 }\nreports_time = true", {"seconds": 900}, ("completed", 0.5, None)),
        ("", {"treatment_delivered": False}, ("incomplete", None, False)),
        ('treatment = { output_matches = "loaded" }', {}, ("incomplete", None, False)),
        ("treatment = { at_least = { output_tokens = 1 } }", TOKENS, ("completed", None, True)),
    ],
)
def test_the_same_output_is_the_same_run_whether_it_is_run_or_imported(make_study, more, account, expected):
    text = json.dumps({"findings": []} | account)
    study = make_study(
        protocol="repetitions = 1\n" + script_arm(f"print({text!r})", more=more, name="a"), cases=cases()
    )
    cli("run", study.folder)
    ran, imported = rows(study, "runs")[0], read(study, text, repetition=2).runs[0]
    assert [(run.status, run.cost_usd, run.treatment_delivered) for run in (ran, imported)] == [expected] * 2
    assert ran.cost_basis == imported.cost_basis


def test_what_a_saved_file_cannot_show_stays_unknown(make_study):
    more = 'prices = { per_hour = 2 }\ntreatment = { prompt_matches = "House rules" }'
    run = read(make_study(protocol=script_arm("", more=more, name="a"), cases=cases()), ANSWER).runs[0]
    assert (run.status, run.cost_usd, run.treatment_delivered) == ("completed", None, None)
