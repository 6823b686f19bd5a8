"""Finds the labels and footers that an arm puts around its claims, in any language, because they keep coming back."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from sqlalchemy import Connection, select

from reviewbench.store.tables import findings, runs

_FEWEST_CASES = 3
_CLAIM_CHARACTERS = 30
_LONGEST_PARAGRAPH = 600
_GAP = re.compile(r"\n[ \t\r]*\n\s*")
_PARTICULARS = re.compile(r"https?://[^\s)\"'>]+|\d+")
_QUOTED = re.compile(r"""`[^`\n]*`|'[^'\n]*'|"[^"\n]*"|(?<!\S)\S{0,99}[_./(]\w\S*""")
_SENTENCE_END = re.compile(r"[.!?。！？][*_]*$")
_STRUCTURE = re.compile(r"```|</?details|<!--|-->")


def read_furniture(connection: Connection) -> frozenset[str]:
    """From every finding so far, so the order of imports does not matter. It is hidden whichever arm wrote it."""
    query = select(runs.c.arm, findings.c.case_id, findings.c.text).join_from(findings, runs)
    by_arm = defaultdict(list)
    for arm, case_id, text in connection.execute(query.where(findings.c.part_of.is_(None))):
        by_arm[arm].append((case_id, text))
    return frozenset(form for texts in by_arm.values() for form in furniture_in(texts))


def furniture_in(texts: Iterable[tuple[int, str]]) -> set[str]:
    """The forms of paragraph that stand beside most of one arm's claims. Each text comes with its case.

    A linter's message repeats as well, and so does a review that is run again, but always beside the same words.
    """
    distinct = set(texts)
    beside: defaultdict[str, list[tuple[int, str]]] = defaultdict(list)
    for case_id, text in distinct:
        for form in set(map(_form, _candidates(text))):
            beside[form].append((case_id, text))
    return {
        form
        for form, found in beside.items()
        if 2 * len(found) > len(distinct)
        and len({case_id for case_id, _ in found}) >= _FEWEST_CASES
        and len({_form(_QUOTED.sub("", text)) for _, text in found}) >= _FEWEST_CASES
    }


def without_furniture(text: str, furniture: Collection[str]) -> str:
    """A text stays whole if too little would be left to be a claim."""
    rest = text
    for paragraph in _candidates(text) if furniture else []:
        if _form(paragraph) in furniture:
            rest = re.sub(rf"(?m)^[ \t]*{re.escape(paragraph)}[ \t\r]*$", "", rest, count=1)
    return rest if len(rest.strip()) >= _CLAIM_CHARACTERS else text


def _candidates(text: str) -> Iterator[str]:
    """An opening sentence is a claim however often it is made, and code is never furniture."""
    paragraphs = _GAP.split(text.strip())
    fences = length = 0
    for paragraph in paragraphs if len(paragraphs) > 1 else []:
        is_opening_sentence = length < _CLAIM_CHARACTERS and _SENTENCE_END.search(paragraph)
        is_code = fences % 2 or _STRUCTURE.search(paragraph)
        if len(paragraph) <= _LONGEST_PARAGRAPH and not is_code and not is_opening_sentence:
            yield paragraph
        fences += paragraph.count("```")
        length += len(paragraph)


def _form(paragraph: str) -> str:
    return " ".join(_PARTICULARS.sub("0", paragraph).split())
