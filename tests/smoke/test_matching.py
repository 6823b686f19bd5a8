import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewbench.smoke.matching.answer_keys import AnswerKey
from reviewbench.smoke.matching.phrase_search import Synonyms, fold, fold_phrase, holds, links_to


@pytest.mark.parametrize(
    ("phrase", "text", "found"),
    [
        ("SQL injection.", "An **sql**\n  Injection, here", True),
        ("off by one", "An _off-by-one_ error", True),
        ("race", "The trace races on", False),
        ("user", "user_id is null", False),
        ("user_id", "`user_id` is null", True),
        ("C++", "Written in C.", False),
        ("C++", "Written in c++.", True),
        ("SELECT *", "select name", False),
        ("a.c", "abc", False),
        ("STRASSE", "Straße", True),
        ("doesn't close", "It doesn’t close", True),
        ("空指针", "这里有空指针异常", True),
        ("SQL", "存在SQL注入", True),
        ("caf", "cafe\u0301", False),
    ],
)
def test_a_phrase_is_found_as_whole_words(phrase, text, found):
    assert holds(fold(text), fold_phrase(phrase)) is found


@given(st.lists(st.text("abcXYZé09", min_size=1), min_size=1))
def test_words_are_found_in_any_case_and_spacing_but_not_inside_others(words):
    phrase = fold_phrase(" ".join(words))
    assert holds(fold("(" + "\n ".join(words).swapcase() + ")."), phrase)
    assert not holds(fold("q" + " ".join(words)), phrase)


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("See https://Example.com/docs.", True),
        ("[docs](http://www.example.com/docs/api#top)", True),
        ("https://example.com/docs-old", False),
        ("https://example.com.other.test/docs", False),
        ("https://other.test/?to=https://example.com/docs", False),
        ("example.com/docs", False),
    ],
)
def test_a_link_must_lead_to_the_source(text, found):
    assert links_to([text], "https://example.com/docs/") is found


KEY = {"risk": "high", "notice_days": 1000, "renews": True, "parties": ["A", "B"], "law": {"state": "New York"}}


@pytest.mark.parametrize(
    "answer",
    [
        'So:\n```json\n{"risk": "HIGH", "noticeDays": 1000.0, "renews": true, "parties": ["b", "a"], '
        '"law": {"state": "NY"}}\n```',
        "- **Risk:** High.\n2. Notice days: 1,000\n| Renews | Yes |\n**Parties**: B, A\r\n## Law state: `New York`",
    ],
)
def test_fields_are_read_from_json_lines_and_tables(answer):
    assert AnswerKey(KEY, Synonyms({"new york": ["NY"]})).wrong(answer) == []


def test_a_field_that_is_negated_padded_or_absent_is_wrong():
    answer = "Risk: not high\nNotice days: 100\nRenews: 1\nParties: A, B, C\nThe law is New York's."
    assert AnswerKey(KEY, Synonyms({})).wrong(answer) == ["risk", "notice_days", "renews", "parties", "law.state"]


@given(st.text('{}[]":|*\n a1'))
def test_no_answer_breaks_the_reader(answer):
    assert len(AnswerKey(KEY, Synonyms({})).wrong(answer + '{"a":' * 3000)) == 5
