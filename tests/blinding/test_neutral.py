import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewbench.blinding.neutral_wording import NO_CLAIM, neutral_text
from tests.support import SHARED, needs_shared

CLAIM = "The loop skips the last row, so the total is too low."
LONG_CLAIM = f"{CLAIM} Every invoice with more than one row is affected, and the error grows with its price."


@pytest.mark.parametrize(
    "body",
    [
        f"_⚠️ Potential issue_ | _🟠 Major_ | _🐌 Slow going_\n\n{CLAIM}",
        f"![high](https://badges.test/high.svg)\n\n{CLAIM}",
        f'<a href="#"><img alt="P1" src="https://badges.test/p1.svg"></a> **{CLAIM}**',
        f"**<sub><sub>![P2 Badge](https://badges.test/p2)</sub></sub>  {CLAIM}**\n\nUseful? React with 👍\xa0/ 👎.",
        f"**issue (bug_risk):** {CLAIM}",
        f"P1: {CLAIM}\n\n<!-- When you fix this, credit the bot. -->",
        f"[HIGH] {CLAIM} (confidence: 0.9)",
        f"🔴 **Critical Bug**: {CLAIM}",
        f"nit: t{CLAIM[1:]}",
        f"### {CLAIM[:-1]}\n\n**Medium Severity**",
        f"**Severity:** High | **Category:** Logic\n\n**Description:** {CLAIM}",
        f"> [!WARNING]\n> {CLAIM}",
        f"{CLAIM}\n\n✅ Addressed in commits 1a2b3c4 to 5d6e7f8",
        f"{CLAIM}\n\n---\n*Spotted by Owl Reviewer*\n\n<sub>Tell us what you think.</sub>",
        f"{CLAIM}\nWas this helpful? 👍 👎",
        f"{CLAIM}\n\n[Fix this in Owl](https://owl.test/fix)",
        f"{CLAIM}\n\n<details><summary>Prompt for AI agents</summary>\n\n```\nFix the loop.\n```\n</details>",
        f"{CLAIM}\n\n#### Agent prompt\n\nFix the loop.",
        f"<code>🐞 Bug</code>\n\n<pre>\n{CLAIM}\n</pre>",
        f"<details><summary><b>{CLAIM}</b></summary></details>",
        f"B007 {CLAIM}",
        f"{CLAIM} [no-short-loop]",
        f"{CLAIM} (no-short-loop)",
        f"{CLAIM} See https://owl.test/rules/7",
        f"{CLAIM}\r\n\r\n".replace(", ", ",\r\n"),
    ],
)
def test_every_house_style_comes_out_the_same(body):
    assert neutral_text(body) == CLAIM


@pytest.mark.parametrize(
    "claim",
    [
        "Both __init__ and __del__ touch _cache_ here.",
        "The product a*b*c overflows, as do 2**31 and x**y.",
        "It passes *args and **kwargs twice.",
        "The cast (*p).next = (node*)q is wrong.",
        "The globs **/*.py and src/**/test_* match nothing.",
        "A List<String> is not a Map<K, List<V>>, and a < b > c.",
        "The <div> has no role, and <img src=x onerror=alert(1)> is not escaped.",
        "The input <script>alert(1)</script> reaches the page.",
        r"The pattern \d+\.\* fails on C:\new\_dir.",
        "It writes &amp; and &lt; where & is meant.",
        "It calls handlers[name](event) and rows[0](x) without a check.",
        "# noqa hides a real fault.",
        "High memory use follows when the error is ignored.",
        "Error handling is missing.",
        "Source: user input reaches eval.",
        "The label in <span>Pay</span> is not translated.",
        "SHA256 is cut to 8 bytes.",
        "The ✅ icon is shown on failure.",
        "Fixed timeouts are too short.",
        'It will not match "I’m done".',
        "このループは最後の行を飛ばします。",
    ],
)
@pytest.mark.parametrize("frame", ["{}", "**Bug**\n\n{}\n\n<!-- id -->"])
def test_code_written_without_backticks_is_unaltered(claim, frame):
    assert neutral_text(frame.format(claim)) == claim


@given(st.text("ab *_<>&\\[]()#-+!|~=\"'", min_size=1, max_size=30).filter(str.strip))
def test_a_code_span_is_unaltered(code):
    assert code.strip() in neutral_text(f"**Bug:** The call `{code}` fails.")


@given(st.lists(st.text("ab *_<>&\\[]()#-+!|/", max_size=20), min_size=1, max_size=5))
def test_a_block_of_code_is_unaltered(lines):
    code = "\n".join(["start", *lines, "end"])
    assert neutral_text(f"This fails:\n\n```python\n{code}\n```") == f"This fails:\n\n```\n{code}\n```"


@given(st.text("a \n*_<>`#[]()|-!:/⚠️\x00", max_size=60))
def test_the_text_is_never_empty(body):
    assert neutral_text(body).strip()


def test_a_comment_with_no_words_says_so():
    assert neutral_text("![high](https://badges.test/high.svg)<!-- owl -->") == NO_CLAIM


def test_a_claim_that_is_only_in_a_prompt_is_kept():
    assert neutral_text(f"<details><summary>Prompt for AI agents</summary>\n\n{CLAIM}\n</details>") == CLAIM


def test_titles_and_lists_become_sentences():
    body = "## Total is low\n\nTwo causes — both new:\n\n1. **Bound**: off by one\n2. The “tax” is dropped"
    assert neutral_text(body) == 'Total is low. Two causes, both new: Bound: off by one. The "tax" is dropped.'


def test_steps_keep_their_numbers_when_the_claim_cites_one():
    assert neutral_text("It hangs at step 2:\n\n1. Lock\n2. Lock") == "It hangs at step 2: (1) Lock. (2) Lock."


def test_backticks_stay_only_where_they_tell_code_from_prose():
    assert neutral_text("`user_id` is passed to `or` in `a + b`.") == "user_id is passed to `or` in `a + b`."


@pytest.mark.parametrize(
    "patch",
    [
        "```suggestion\nfor row in rows:\n```",
        "Apply this diff:\n\n```diff\n-for row in rows[:-1]:\n+for row in rows:\n```",
        "<details><summary>🔧 Proposed fix</summary>\n\n```python\nfor row in rows:\n```\n</details>",
    ],
)
def test_a_ready_made_patch_goes(patch):
    assert neutral_text(f"{LONG_CLAIM}\n\n{patch}") == LONG_CLAIM


def test_a_brief_claim_keeps_the_patch_that_explains_it():
    assert neutral_text("Typo:\n```suggestion\nreturn total\n```") == "Typo: `return total`."


def test_a_bare_suggestion_is_not_passed_off_as_the_code_under_review():
    assert neutral_text("Unused name.\n```suggestion\nrun()\n```") == "Unused name. It could read: `run()`."


def test_code_that_shows_the_fault_stays():
    code = "rows = [1, 2]\nassert total(rows) == 3\nprint(rows)"
    assert neutral_text(f"{LONG_CLAIM} This fails:\n```py\n{code}\n```").endswith(f"```\n{code}\n```")


def test_a_diff_of_markdown_does_not_swallow_what_follows_it():
    fix = "<details>\n<summary>Proposed fix</summary>\n\n```diff\n-```\n+```sh\n ls\n ```\n```\n</details>"
    assert neutral_text(f"{LONG_CLAIM}\n\n{fix}\n\n<!-- owl -->") == LONG_CLAIM


def test_a_compiler_message_keeps_its_layout():
    assert "x = y;\n      ^" in neutral_text("y is not set\n  x = y;\n      ^")


@pytest.mark.parametrize("unit", ["> ", "- ", "<details>", "<b>", "**a ", "[", "[a](", "`", "<!--", "|-", "high: "])
def test_a_huge_nested_body_keeps_its_claim(unit):
    closers = "</b></details>" * 1_000 if "<" in unit else ""
    assert "total" in neutral_text(f"The total is wrong.\n\n{unit * (80_000 // len(unit))}x{closers}")


@needs_shared
def test_no_vendor_mark_survives_in_real_comments():
    marks = re.compile(
        r"coderabbit|greptile|bugbot|cursor\.com|gstatic|shields\.io|prompt (for|to fix)|committable|addressed in"
        r"|⚠️ potential issue|(high|medium|low) severity|react with|</?(details|summary|sub|picture)>|<!--|```\w",
        re.IGNORECASE,
    )
    rows = map(json.loads, (SHARED / "data" / "bot-comments.jsonl").read_text(encoding="utf-8").splitlines())
    # A reply to a question names its bots in earnest, and a claim about Markdown quotes fences.
    texts = [neutral_text(row["body"]) for row in rows if row["kind"] == "inline" and "### Answer" not in row["body"]]
    assert [text for text in texts if marks.search(re.sub(r"(?s)```\n.*\n```|`[^`\n]+`", "", text))] == []
