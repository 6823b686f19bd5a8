import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewbench.blinding.neutral_wording import neutral_text
from reviewbench.intake.markdown.cited_locations import ReviewedCode
from reviewbench.intake.markdown.comment_claims import split_body, split_inline
from tests.support import SHARED, needs_shared

LEAK = "The `handle` is never closed."
BOUND = "The loop skips the last `row`."
DIFF = "".join(
    f"--- a/{path}\n+++ b/{path}\n@@ -0,0 +1 @@\n+for row in read_rows(handle): pass\n"
    for path in ("a.py", "b.py", "src/a.py", "src/a b.py")
)
CODE = ReviewedCode(DIFF)


def fold(summary, inside):
    return f"<details>\n<summary>{summary}</summary>\n\n{inside}\n\n</details>\n\n"


def split(body):
    return split_body(body, CODE)


def words(body, inline=False):
    return [neutral_text(claim.text) for claim in (split_inline(body) if inline else split(body).claims)]


WALKTHROUGH = fold("📝 Walkthrough", "## Walkthrough\n\nAdds totals.\n\n- One\n- Two")
PROMPT = fold("Prompt for AI agents", f"```\n1. {LEAK}\n2. {BOUND}\n```")


@pytest.mark.parametrize(
    "body",
    [
        WALKTHROUGH + fold(LEAK, "") + fold(BOUND, ""),
        f"## Walkthrough\n\nAdds totals.\n\n{fold(LEAK, '')}{fold(BOUND, '')}",
        WALKTHROUGH + fold("Additional Comments (2)", f"**`a.py`**\n{LEAK}\n\n{PROMPT}---\n\n**`b.py`**\n{BOUND}"),
        WALKTHROUGH + fold("Nitpick comments (2)", fold("a.py (2)", f"`1-2`: **{LEAK}**\n\n---\n\n`9-9`: **{BOUND}**")),
        f"## Summary\n\nAdds totals.\n\n## Issues found\n\n- {LEAK}\n- {BOUND}\n\n{PROMPT}",
        f"## Summary\n\nAdds totals.\n\n## Findings\n\n### {LEAK}\n\n**High Severity**\n\n### {BOUND}",
        f"This PR adds totals.\n\nFound 2 issues:\n\n1. {LEAK}\n\n2. {BOUND}\n\n🤖 Generated with Owl",
        f"Hey, I have reviewed this.\n\n**[P1]** {LEAK}\n\n**[P2]** {BOUND}",
        f"# Overview\n\nSums.\n\n# Bugs\n\n| Severity | Issue |\n|---|---|\n| High | {LEAK} |\n| Low | {BOUND} |",
        f"## Reviewer guide\n\n<table><tr><td>Effort: 2</td></tr><tr><td><strong>Focus areas for review</strong><br>"
        f"<details><summary>{LEAK}</summary></details><details><summary>{BOUND}</summary></details></td></tr></table>",
    ],
)
def test_a_walkthrough_and_two_findings_are_exactly_two_findings(body):
    assert words(body) == [LEAK, BOUND]
    assert split(body).left_out


def test_a_claim_carries_its_place_its_severity_and_its_own_source():
    inside = fold("src/a.py (1)", f"`35-47`: **Major:** {LEAK}\n\n1. Open\n2. Return")
    quoted = "".join(f"> {line}\n" for line in fold("Outside diff range comments (1)", inside).splitlines())
    [claim] = split(f"**Actionable comments posted: 0**\n\n{quoted}").claims
    assert claim == (f"**Major:** {LEAK}\n\n1. Open\n2. Return", "src/a.py", 35, 47, "major")


@pytest.mark.parametrize(
    ("cited", "place"),
    [
        (f"`src/a.py:12` - {LEAK}", ("src/a.py", 12, None)),
        ("In src/a.py, lines 3-5, the handle leaks.", ("src/a.py", 3, 5)),
        (f"{LEAK}\n\nhttps://forge.test/o/r/blob/abc123/src/a%20b.py#L3-L5", ("src/a b.py", 3, 5)),
        (f"{LEAK} It calls os.open twice.", (None, None, None)),
    ],
)
def test_a_place_is_read_from_the_words_or_a_permalink(cited, place):
    [claim] = split(f"Found 1 issue:\n\n1. {cited}").claims
    assert claim[1:4] == place


@pytest.mark.parametrize(
    "title",
    ["Missing null checks", "Breaking API changes", "Fix crash in parser", "Wrong summary", "Possible bad change"],
)
def test_a_title_that_resembles_a_section_is_a_claim(title):
    assert words(f"### {title}\n\n{LEAK}") == words(WALKTHROUGH + fold(title, LEAK)) == [f"{title}. {LEAK}"]


def test_an_inline_comment_is_one_claim_whatever_it_lists():
    body = f"![high](https://badges.test/h.svg)\n\n{LEAK}\n\n1. Open\n2. Return\n\n---\n\n### More\n\nIt leaks."
    assert split_inline(body) == [(body, None, None, None, "high")]


def test_two_findings_posted_as_one_inline_comment_are_split():
    assert words(f"_⚠️ Issue_ | _🟠 Major_\n\n{LEAK}\n\n---\n\n_⚠️ Issue_ | _🟡 Minor_\n\n{BOUND}", True) == [LEAK, BOUND]


@pytest.mark.parametrize(
    "body",
    [
        "Rate limit exceeded. Please wait 12 minutes.",
        "> [!WARNING]\n> ## Rate limit exceeded\n>\n> Please wait 2 minutes.",
        "> [!IMPORTANT]\n> ## Review skipped\n>\n> Draft detected.",
        "## Reviews paused",
        "You have reached your usage limits for code reviews.",
        "Sorry @someone, you have exceeded your monthly quota.",
        "Owl wasn't able to review any files in this pull request.",
        "Too many files changed for review.",
        "Your free trial has ended.",
        "Owl couldn't run - usage limit reached",
        "Owl usage limits have been reached for code reviews. Ask an admin for more.",
        "Monthly review quota exhausted.",
        "`some-team` has used its 20-review limit on the free plan.",
        "@someone has exceeded the limit on files that are reviewed in an hour.",
        "## Scan stopped — Weekly Limit Reached",
        "Your organization is out of credits.",
        "Sorry @someone, your pull request is larger than the review limit of 150000 characters",
        "Owl is not enabled for your account, so this pull request was not reviewed.",
        "To use Owl here, create an account.",
        "**Owl encountered an error** — [View job](https://ci.example.com/1)",
        "> [!WARNING]\n> Owl encountered an error creating the review. Comment `/owl review`.",
        "Owl is unable to generate a review for these file types.",
        "Owl Review: Something went wrong. Try again later.",
        "Failed to generate code suggestions for PR",
        "> [!NOTE]\n> Currently processing new changes in this PR. Please wait.",
        "Review in progress…",
        "Owl is working…",
        "⏳ Reviewing your changes, this may take a few minutes.",
        "Review could not be completed: the API returned 500.",
        "Draft PRs are not reviewed. Mark it ready to get a review.",
    ],
)
def test_a_notice_is_not_a_clean_review(body):
    assert split(body) == ([], [], True)


@pytest.mark.parametrize(
    "claim",
    [
        "Rate limit exceeded errors are never retried.",
        "The quota is reached too soon.",
        "@retry has reached the limit before the second try, so nothing is sent again.",
        "`counter` has reached the limit before the last page is read.",
        "Review ids collide.",
        "A review cannot be completed twice, but the button stays.",
        "Editors cannot review their own drafts now, because the role check is inverted.",
        "The worker encountered an error and still marks the job as done.",
        "A review in progress is lost when the page reloads.",
    ],
)
def test_a_claim_about_limits_is_not_a_notice(claim):
    assert not split(claim).is_notice


@pytest.mark.parametrize(
    "body",
    ["", "<!-- marker -->", "LGTM!", "## Code review\n\nNo issues found.", WALKTHROUGH, "This PR adds totals. Nice."],
)
def test_a_clean_review_has_no_claims(body):
    assert (split(body).claims, split(body).is_notice) == ([], False)


PIECES = ["<details>", "</details>", "<summary>", "</summary>", "\n", "\n\n", "> ", "- ", "## ", "```", "---", "Issues"]


@given(
    st.lists(st.sampled_from([*PIECES, LEAK, "a.py:0", "`9-1`: ", "**", "|"]), max_size=25).map("".join), st.booleans()
)
def test_any_body_gives_claims_with_text(body, inline):
    assert all(claim.text.strip() for claim in (split_inline(body) if inline else split(body).claims))


@pytest.mark.parametrize("unit", ["> ", "<details><summary>Issues</summary>", "# a\n", "a/", "a", "</details>\n"])
def test_a_huge_nested_body_is_read(unit):
    assert words(f"{LEAK}\n\n---\n\n{unit * (90_000 // len(unit))}</details>")[0] == LEAK


@needs_shared
def test_real_review_bodies_give_the_findings_that_they_announce():
    rows = map(json.loads, (SHARED / "data" / "bot-comments.jsonl").read_text(encoding="utf-8").splitlines())
    announced = [row["body"] for row in rows if row["body"].startswith("<details>\n<summary>Additional Comments (")]
    assert announced
    for body in announced:
        assert f"Additional Comments ({len(split_body(body, ReviewedCode()).claims)})" in body


PLAIN = "Der Fehler wird verschluckt."


@pytest.mark.parametrize(
    "body",
    [
        f"# Prüfung\n\nSchön.\n\n## Lob\n\n- Klar\n\n## Fehler\n\n- {LEAK}\n- {BOUND}\n\n## Fazit\n\nDanke.",
        f"## Prüfung\n\nSchön.\n\n- {LEAK}\n- {BOUND}\n\n---\n\nErstellt von Eule",
        f"**Lob**\n\n- ✅ `read_rows` ist klar\n\n**Fehler**\n\n1. {LEAK}\n2. {BOUND}\n\nDanke.",
        fold("Hinweise", f"| Datei | Zeile | Text |\n|---|---|---|\n| a.py | 1 | {LEAK} |\n| b.py | 1 | {BOUND} |"),
        f"| Datei | Änderung |\n|---|---|\n| `a.py` | Liest Zeilen |\n\n### {LEAK}\n\n### {BOUND}",
        f"## Stand\n\n- Added `read_rows`\n- Fixed `a.py:1`\n\n## Offen\n\n- {LEAK}\n- {BOUND}",
    ],
)
def test_claims_are_found_by_form_under_titles_that_no_rule_knows(body):
    assert words(body) == [LEAK, BOUND]


def test_labelled_fields_in_any_language_belong_to_their_claim():
    one = "### {}\n\n- **Datei:** `{}:1`\n- **Folge:** Absturz\n\n#### Lösung\n\nSchließen.\n\n"
    claims = split("## Fehler\n\n" + one.format("Leck", "a.py") + one.format("Schleife", "b.py")).claims
    assert [(claim.path, claim.line, claim.text[-10:]) for claim in claims] == [
        (path, 1, "Schließen.") for path in ("a.py", "b.py")
    ]


@pytest.mark.parametrize("body", [PLAIN, f"`other/c.py:4` {PLAIN}", f"`unknown_name`: {PLAIN}", f"- {PLAIN}\n- Gut."])
def test_a_passage_that_points_at_nothing_in_the_change_is_kept_aside(body):
    assert not split(body).claims
    assert any(PLAIN in text for _, text in split(body).left_out)


def test_with_no_diff_any_path_will_do():
    [claim] = split_body(f"`other/c.py:4` {PLAIN}", ReviewedCode()).claims
    assert (claim.path, claim.line) == ("other/c.py", 4)


@pytest.mark.parametrize(
    ("title", "path"), [("src/a.py-3-5 (1)", "src/a.py"), ("src/a b.py (1)", "src/a b.py"), ("gone/c.py (1)", None)]
)
def test_a_path_is_one_that_the_change_has(title, path):
    [claim] = split(fold(title, f"`3-5`: {LEAK}")).claims
    assert claim.path == path


@pytest.mark.parametrize(
    ("answer", "count"),
    [
        ("The loop skips its last item.", 1),
        ("- The loop skips its last item.\n- The file stays open.", 2),
        ("## Summary\n\nIt adds `mean`.\n\n## Issues\n\n### Off by one\n\nIt skips.\n\n### Leak\n\nIt stays open.", 2),
        (f"Nice work.\n\n1. {LEAK}\n2. It also skips one.\n\nLet me know if you need more.", 2),
        ("No issues found.", 0),
    ],
)
def test_a_models_answer_needs_no_pointer_to_code(answer, count):
    assert len(split_body(answer, ReviewedCode(), is_answer=True).claims) == count


def test_a_claim_that_was_ticked_when_its_patch_was_taken_still_counts():
    assert len(split(fold("✅ Close the file", f"{LEAK}\n\n```diff\n+close()\n```")).claims) == 1


def test_a_footer_and_a_bots_notes_on_its_run_are_no_part_of_the_last_claim():
    notes = fold("Reviewed 2 files in 40 seconds", fold("1. `a.py:1`", "- **Draft:** It may leak."))
    assert words(f"- {LEAK}\n- {BOUND}\n\n***\n\n{fold('Owl is free', '- Share it')}{notes}") == [LEAK, BOUND]


def test_tables_under_severities_are_read_from_a_page_that_calls_itself_a_summary():
    table = "#### {}\n| File | Line | Issue |\n|---|---|---|\n| `a.py` | 1 | {} |\n\n"
    details = fold("Issue Details (click to expand)", table.format("CRITICAL", LEAK) + table.format("WARNING", BOUND))
    files = fold("Files Reviewed (1 file)", "- `a.py` - 2 issues")
    assert words(f"## Code Review Summary\n\n### Overview\n\nTwo.\n\n{details}{files}") == [LEAK, BOUND]


@pytest.mark.parametrize(
    "body",
    [
        "## Gate passed :white_check_mark:\n\nNothing stands in the way.",
        "<details><summary>Totals <code>4 high · 12 minor</code></summary>\n\nSee the dashboard.\n\n</details>",
        "The run is over.\n\n<sub>`HINT` This note changes with each push.</sub>",
        "<kbd>Fixes are off</kbd> so nothing is pushed.",
        "- Every `close()` is guarded ✓\n- Names follow the guide ✓",
    ],
)
def test_a_badge_a_count_and_a_tick_point_at_no_code(body):
    assert split_body(body, ReviewedCode()).claims == []


def test_badges_after_a_folds_title_do_not_make_the_review_one_claim():
    claim = "<details>\n<summary>{0} is lost</summary>\n\n<kbd>a.py:{1}</kbd>\n\nIt is never saved.\n\n</details>\n\n"
    title = "<summary><b>Code review</b> <kbd>Needs work</kbd> <kbd>2 open</kbd></summary>"
    body = f"<details>\n{title}\n\n{claim.format('The name', 3)}{claim.format('The date', 9)}</details>"
    assert [(each.path, each.line) for each in split_body(body, ReviewedCode()).claims] == [("a.py", 3), ("a.py", 9)]


def test_the_cells_of_an_html_row_stay_apart():
    rows = "".join(f"<tr><td>a.py:{line}</td><td>Fault {line} is here.</td></tr>" for line in (2, 3))
    claims = split_body(f"<table>{rows}</table>", ReviewedCode()).claims
    assert [neutral_text(claim.text) for claim in claims] == ["Fault 2 is here.", "Fault 3 is here."]


@pytest.mark.parametrize("title", ["<code>1</code> comment outside of the diff", "<code>2</code> comments"])
def test_a_fold_that_counts_its_findings_stands_apart_from_the_section_above(title):
    body = f"### Summary\n\nA tidy change.\n\n<details>\n<summary>{title}</summary>\n\n- `a.py:3` leaks ✓\n\n</details>"
    assert [(each.path, each.line) for each in split_body(body, ReviewedCode()).claims] == [("a.py", 3)]


@pytest.mark.parametrize(
    "body",
    [
        "- **Zweig:** `topic`\n- **Rechner:** `runner_2`",
        "One gate is shut `(2 files over the limit)`",
        "- shop/cart#4 also touches `read_rows`.\n- shop/cart#7 moved `a.py` here.",
        "**Rule Profile:** strict on every branch",
        fold("1. a.py <code>+4/-1</code>", "Reads each `row` from a file."),
    ],
)
def test_values_and_accounts_of_other_work_are_no_claims(body):
    assert split_body(body, ReviewedCode()).claims == []


@pytest.mark.parametrize(
    "body", ["**Unused import:** `os`", "`row`未使用", "`a.py:1` leckt", "## Bugs\n\n- Unused: `os`"]
)
def test_a_terse_claim_is_not_taken_for_a_value(body):
    assert len(split_body(body, ReviewedCode()).claims) == 1


def test_a_title_that_names_code_above_several_sections_does_not_join_them():
    assert words(f"# Zu `read_rows`\n\n## Erstens\n\n- {LEAK}\n\n## Zweitens\n\n- {BOUND}") == [LEAK, BOUND]


def test_a_title_with_a_line_heads_one_claim_whatever_its_sections():
    assert len(split(f"# Leck in `a.py:1`\n\n## Erstens\n\n{LEAK}\n\n## Zweitens\n\n{BOUND}").claims) == 1


@pytest.mark.parametrize("title", ["Summary", "Review summary"])
def test_a_graded_section_stands_apart_from_the_summary_above_it(title):
    assert words(f"## {title}\n\nThis PR adds `read_rows`.\n\n### Critical issue\n\n{LEAK}") == [LEAK]


def test_a_bare_grade_above_a_list_does_not_join_its_items():
    assert words(f"**Priority: high**\n\n- {LEAK}\n- {BOUND}") == [LEAK, BOUND]
