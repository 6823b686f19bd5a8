"""Finds whole words, phrases and links in an answer."""

import re
from collections.abc import Iterable, Mapping
from unicodedata import normalize

# Chinese, Japanese and Thai put no space between words, so a phrase may begin or end at any of their characters.
UNSPACED = r"\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_LETTER = rf"[^\W{UNSPACED}]"
_WORD = re.compile(rf"{_LETTER}+|[{UNSPACED}]")
_TWO_LETTERS = re.compile(_LETTER * 2)
_EMPHASIS = re.compile(r"[*_](?:(?<![\w*].)[*_]{0,2}(?=[^\W_])|(?<=[^\W_].)[*_]{0,2}(?![\w*]))")
_HYPHEN = re.compile(r"[-\u2010](?<=\w.)(?=\w)")
_LINK = re.compile(r"https?://[^\s<>\"'`\[\]()|*]+(?:\([^\s()]*\))?", re.IGNORECASE)
_LINK_PARTS = re.compile(r"https?://(?:www\.)?([^/?#]*)(.*)", re.IGNORECASE)


def fold(text: str) -> str:
    """Without what does not change the words: letter case, spacing, hyphens, and Markdown's code and emphasis."""
    text = normalize("NFKC", text).casefold().replace("’", "'").replace("`", "")
    return " ".join(_HYPHEN.sub(" ", _EMPHASIS.sub("", text)).split())


def fold_phrase(phrase: str) -> str:
    return fold(phrase).rstrip(".")


def words(folded: str) -> frozenset[str]:
    return frozenset(_WORD.findall(folded))


def holds(folded: str, phrase: str) -> bool:
    start = folded.find(phrase) if phrase else -1
    while start >= 0 and (_is_inside_word(folded, start) or _is_inside_word(folded, start + len(phrase))):
        start = folded.find(phrase, start + 1)
    return start >= 0


def _is_inside_word(text: str, position: int) -> bool:
    return position > 0 and bool(_TWO_LETTERS.match(text, position - 1))


class Synonyms:
    def __init__(self, table: Mapping[str, list[str]]) -> None:
        self._others: dict[str, set[str]] = {}
        for phrase, others in table.items():
            self._others.setdefault(fold_phrase(phrase), set()).update(map(fold_phrase, others))
        self.unused = {fold_phrase(phrase): phrase for phrase in table}
        """The entries that nothing has asked for."""

    def wordings(self, phrase: str, *ids: str) -> frozenset[str]:
        """The phrase and its synonyms, folded."""
        keys = [fold_phrase(key) for key in (phrase, *ids)]
        for key in keys:
            self.unused.pop(key, None)
        return frozenset([keys[0]]).union(*(self._others.get(key, ()) for key in keys))


def links_to(texts: Iterable[str], source: str) -> bool:
    """Whether a link leads to the source or beneath it. `example.com.evil.test` is not beneath `example.com`."""
    wanted = _comparable(source)
    links = (_comparable(link.rstrip(".,;:!?")) for text in texts for link in _LINK.findall(text))
    return any(link.startswith(wanted) and link[len(wanted) :][:1] in "/?#&" for link in links)


def _comparable(link: str) -> str:
    return _LINK_PARTS.sub(lambda found: found[1].lower() + found[2], link).rstrip("/")
