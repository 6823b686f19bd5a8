from hypothesis import given
from hypothesis import strategies as st

from reviewbench.domain.diff import parse_diff
from reviewbench.intake.changes.diff_cutting import hunk_text
from reviewbench.runner.briefing.diff_paging import paginate
from reviewbench.runner.briefing.withholding import Withholding

lines = st.lists(st.tuples(st.sampled_from("+- "), st.text("ab -+@\x0c\u2028é", max_size=30)), min_size=1, max_size=30)


@st.composite
def diffs(draw):
    text = ""
    for number, hunks in enumerate(draw(st.lists(st.lists(lines, min_size=1, max_size=3), min_size=1, max_size=3))):
        text += f"diff --git a/f{number} b/f{number}\n--- a/f{number}\n+++ b/f{number}\n"
        for place, hunk in enumerate(hunks):
            text += hunk_text(100 * place + 5, 100 * place + 7, [f"{sign}{code}\n" for sign, code in hunk])
    return text


def numbered(diff):
    return [(file.path, line) for file in parse_diff(diff) for line in file.lines]


@given(diffs(), st.integers(200, 800))
def test_pages_hold_every_line_once_under_its_own_number(diff, size):
    pages = paginate(diff, size)
    assert [line for page in pages for line in numbered(page)] == numbered(diff)
    assert max(map(len, pages)) <= size


@given(diffs())
def test_withholding_text_keeps_the_diffs_shape(diff):
    hidden = numbered(Withholding([], [r"^b.*\n?é?"]).diff(diff, "x"))
    assert [line[:3] for _, line in hidden] == [line[:3] for _, line in numbered(diff)]
    assert not any(line.text.startswith("b") for _, line in hidden)
