import pytest

from reviewbench.blinding.blinder import blind_texts, case_blinder
from reviewbench.blinding.name_masking import Names
from reviewbench.domain.protocol.arm_settings import CommandArm
from tests.support import finding

CODE = "+total = sum(rows)"
PULL = "https://forge.example.org/shop/cart/pull/12"


def blind(text, *names, code=CODE):
    return case_blinder(Names(frozenset(names)), lambda: code, [], PULL).neutral(text)


@pytest.mark.parametrize(
    "spelling",
    ["Claude-Code/Claude-4.5-Sonnet", "claude code", "CLAUDE_CODE", "ClaudeCode", "Claude 4.5 Sonnet", "Sonnet"],
)
def test_a_name_is_masked_in_any_spelling(spelling):
    assert blind(f"I think, as {spelling} does, that the code leaks.", "Claude-Code/Claude-4.5-Sonnet") == (
        "I think, as [name] does, that the code leaks."
    )


@pytest.mark.parametrize(
    "frame",
    [
        "{name}: {claim}",
        "[{name}] {claim}",
        "**{name} review** — {claim}",
        "## {name}\n\n{claim}",
        "{name}: [high] {claim}",
        "{claim} — {name}",
        "{claim}\n\n-- {name}",
        "{claim} (found by {name})",
        "{claim} Reviewed by {name}.",
    ],
)
@pytest.mark.parametrize("name", ["night-owl", "a", "lint", "model", "NA", "007", "gpt-4o"])
def test_a_label_or_signature_goes_even_if_the_name_is_in_the_code(frame, name):
    claim = "The total is a row short."
    assert blind(frame.format(name=name, claim=claim), name, code=f"+{name} = 1") == claim


@pytest.mark.parametrize("name", ["a", "NA", "007", "new", "with-context", "strict-prompt"])
def test_a_name_that_is_also_grammar_leaves_the_claim_whole(name):
    claim = "With a new context, NA and 007 fail the strict check on a."
    assert blind(claim, name) == claim


@pytest.mark.parametrize(
    ("name", "spelling"),
    [
        ("acmebot", "Acme Bot"),
        ("acmebot", "acme-bot"),
        ("acmebot", "acme bot"),
        ("NightOwl", "night owl"),
        ("a", "Code Rabbit"),
    ],
)
def test_a_name_is_masked_where_it_is_written_as_two_words(name, spelling):
    assert blind(f"I think, as {spelling} does, that rows leak.", name) == "I think, as [name] does, that rows leak."


def test_a_librarys_identifier_stays_though_an_arm_is_named_after_one_of_its_words():
    claim = "SimpleDateFormat is shared through useContext."
    assert blind(claim, "simple", "context") == claim


def test_two_plain_words_that_happen_to_spell_a_name_stay():
    assert blind("The base line is drawn twice.", "baseline") == "The base line is drawn twice."


def test_a_name_in_the_code_under_review_stays():
    assert (
        blind("The cursor is never closed.", "cursor", code="+rows = db.openCursor()") == "The cursor is never closed."
    )
    assert blind("As cursor sees it, rows leak.", "cursor", code="+precursor = 1") == "As [name] sees it, rows leak."


def test_without_code_an_everyday_word_or_an_identifier_stays():
    claim = "The model calls cursor.execute twice."
    assert blind(claim, "model", "cursor", code="") == claim
    assert blind("As gemini_review sees it, rows leak.", "gemini", code="").startswith("As [name]")


@pytest.mark.parametrize(
    ("name", "spelling", "masked"),
    [
        ("acmebot", "AcmeBotReviewer", "[name]Reviewer"),
        ("acmebot", "runAcmebot", "run[name]"),
        ("acmebot", "acmebot2", "[name]"),
        ("Revis\u00f6r", "Reviso\u0308r", "[name]"),
        ("Reviso\u0308r", "REVIS\u00d6R", "[name]"),
    ],
)
def test_a_name_is_masked_in_a_compound_with_a_number_and_in_either_unicode_form(name, spelling, masked):
    assert blind(f"I think, as {spelling} does, that rows leak.", name) == f"I think, as {masked} does, that rows leak."


@pytest.mark.parametrize("code", ["+AcmeBotReviewer(acmebot2)", ""])
def test_identifiers_that_hold_a_name_stay(code):
    claim = "AcmeBotReviewer hides OpenAIError and BaseException in base64, and RUFFLES apiV2."
    assert blind(claim, "acmebot", "base", "ruff", "v2", code=code) == claim


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("/opt/bin/uvx quuxlint src", ["quuxlint"]),
        ("uvx --python 3.12 --with extras quuxlint==1.2 check", ["quuxlint"]),
        ("npx -y @acme/quuxlint@latest src", ["quuxlint"]),
        ("env LEVEL=2 uv run python -u -m quuxlint", ["quuxlint"]),
        ("docker run --rm -v .:/src -e TOKEN registry.test/acme/quuxlint:2 scan", ["quuxlint"]),
        ("quuxlint -m strict", ["quuxlint"]),
        ("uv run review.py", []),
        ("make review", []),
        ("uvx", []),
        ("docker run --rm --pull never acme/quuxlint", []),
        ("npx -y @quuxlint/cli", ["quuxlint"]),
        ("npx tsx review.ts", []),
    ],
)
def test_the_tool_behind_a_launcher_is_one_of_its_arms_names(command, words):
    assert CommandArm(kind="command", command=command.split()).identifying_words() == words


def test_a_longer_word_is_not_a_name():
    assert blind("The eslint splinter is unused.", "lint") == "The eslint splinter is unused."


@pytest.mark.parametrize(
    "link",
    [
        f"{PULL}#discussion_r1",
        f"`{PULL}/files`",
        "github.com/shop/cart/pull/3",
        "shop/cart#12",
        "https://docs.owl.dev/a",
    ],
)
def test_no_link_to_the_pull_request_or_a_vendor_survives(link):
    assert blind(f"As {link} shows, rows leak.", "x").replace("`", "") == "As [link] shows, rows leak."


def test_words_that_follow_an_address_without_a_space_are_kept():
    assert blind("E2Eのhttps://shop.com/aへの要求が失敗します。") == "E2Eの[link]への要求が失敗します。"


def test_a_link_keeps_its_words():
    assert blind(f"It repeats [the old bug]({PULL}).") == "It repeats the old bug."


@pytest.mark.parametrize("address", ["http://localhost:3000/api", "`http://pay.shop.com/v1`", "http://cdn.shop.com/a"])
def test_an_address_that_the_claim_is_about_stays(address):
    claim = f"The address {address} is not encrypted."
    assert blind(claim, code="+CDN = 'http://cdn.shop.com'") == claim


def test_other_text_is_masked_with_names_from_runs_and_the_protocol(make_study):
    study = make_study(
        protocol='[arms.hosted]\nkind = "openai"\nbase_url = "http://127.0.0.1:1/v1"\nmodel = "heron-9"',
        cases=[{"case": "c1", "url": PULL}],
        runs=[{"case": "c1", "arm": "alpha", "model": "Falcon-2", "provider": "Aviary"}],
        findings=[finding("f1")],
    )
    text = f"**Note:** Alpha, heron 9, falcon_2 and Aviary saw {PULL} and https://spec.org/a"
    with study.read() as connection:
        masked = blind_texts(connection, 1, [text, ""], plain=False)
        plain = blind_texts(connection, 1, [text], plain=True)
    assert masked == ["**Note:** [name], [name], [name] and [name] saw [link] and https://spec.org/a", ""]
    assert plain == ["[name], [name], [name] and [name] saw [link] and [link]."]
