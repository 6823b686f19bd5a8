import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewbench.domain.protocol.study_toml import Protocol, parse_protocol
from reviewbench.support.errors import UserError
from reviewbench.support.files import decode

TEXT = '# Café\nraters = 3\n\n[arms.lint]\nkind = "command"\ncommand = ["ruff"]\n\n[rating]\nguidelines = """a\nb"""\n'
KEYS = [*Protocol.model_fields, "arms.a", "arms.a.kind", "arms.a.command", "rating.calibration", "adoption.min_recall"]
VALUES = ["1", "-1", "nan", "true", '""', '"openai"', "[]", "[{}]", "[[1]]", "{}", "2026-01-01", "9" * 30]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_the_way_it_is_saved_does_not_change_the_hash(encoding, ending):
    text = decode(TEXT.replace("\n", ending).encode(encoding), "study.toml")
    assert parse_protocol(text).hash() == parse_protocol(TEXT).hash() != parse_protocol("").hash()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("seed = 1\nratres = 2", "line 2: unknown key 'ratres'. Did you mean 'raters'"),
        (TEXT.replace("command =", "comand ="), "line 6: arms.lint: unknown key 'comand'. Did you mean 'command'"),
        ("seed = " + "9" * 5000, "not valid TOML"),
        ("seed = true", "line 1: 'seed'"),
        ('raters = "\\u001b[2J"', "is '\ufffd\\[2J'"),
        (TEXT + '[arms.Lint]\ncommand = ["x"]', "differ only in letter case"),
        ("raters = 0", "line 1: 'raters' is '0'"),
        ("raters = true", "line 1: 'raters'"),
        ('baseline = "C:\\Users"', "Windows path in 'single quotes'"),
        ("seed = " + "[" * 5000, "nested too deeply"),
    ],
    ids=lambda value: value[:20],
)
def test_a_mistake_is_named(text, message):
    with pytest.raises(UserError, match=message):
        parse_protocol(text)


@given(st.text() | st.dictionaries(st.sampled_from(KEYS), st.sampled_from(VALUES), max_size=3))
def test_any_text_gives_a_protocol_or_a_message(content):
    text = content if isinstance(content, str) else "\n".join(map(" = ".join, content.items()))
    try:
        assert len(parse_protocol(text).hash()) == 64
    except UserError as error:
        assert str(error).startswith("study.toml")
