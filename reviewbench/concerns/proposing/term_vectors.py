"""Turns claims into vectors of weighted terms."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain

import numpy as np
from scipy.sparse import csr_array

from reviewbench.intake.markdown.house_style import word_set

NEGATIONS = word_set("""
    not no never cannot without missing lacks lack lacking doesn don isn aren won wasn didn hasn haven shouldn
""")
_FILLER = NEGATIONS | word_set("""
    a about above after again all already also always an and any are as at be because been before being between both
    but by can could do does e each eg either even ever every from g had has have here how however i if in instead
    into is it its just like ll may might more most much must now of on once only or other our out over rather re s
    same should since so some still such t than that the their then there these they this those through thus to too
    under until up ve very via was we were what when where whether which while who why will with would you your
    actually additionally bug cause caused causes causing code consider currently ensure fix function issue issues
    lead leading leads likely line lines make makes making method need needed needs possible possibly potential
    potentially problem result resulting results use used uses using
""")
_ENDINGS = ("ization", "ations", "ation", "ing", "ies", "ed", "es", "ly", "s", "e")
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]{{1,2}}|[^\W{_UNSPACED}]{{1,80}}")
_UNSPACED_PAIR = re.compile(rf"(?=([{_UNSPACED}]{{2}}))")
_PART = re.compile(r"[A-Z]+(?![^\W\dA-Z_])|[A-Z]?[^\W\dA-Z_]+|\d+")
_EXTENSION = re.compile(
    r"\.(?:[cm]?[jt]sx?|py|e?rb|go|rs|java|kt|cs|php|swift|cc|[ch](?:pp)?|s?css|html|vue|sh|ya?ml)\b"
)
_PLACE = re.compile(rf"(?<![\w./-])[\w./-]+{_EXTENSION.pattern}(?![.(]\w)(?::\d+(?:-\d+)?)?|\b[Ll]ines? \d+(?:-\d+)?")
_FENCE = re.compile(r"^```\n.*?\n```$", re.MULTILINE | re.DOTALL)

_MOST_CHARACTERS = 2_000
_HALF_WEIGHT_POSITION = 40
# Rarity is reckoned as if there were a few more claims, or a case whose claims all agree would have no rare words.
_UNSEEN_CLAIMS = 2


def words_of(text: str) -> list[str]:
    """The words of a claim's opening, where it says what is wrong. Blocks of code count only if there is no more."""
    prose = (_FENCE.sub("", text[: 5 * _MOST_CHARACTERS]).strip() or text if "```" in text else text)[:_MOST_CHARACTERS]
    # Claims that cite one file or line are not alike for that.
    if "ine" in prose or _EXTENSION.search(prose):
        prose = _PLACE.sub(" ", prose)
    if prose.isascii():
        return _WORD.findall(prose)
    # Scripts without spaces are compared by overlapping pairs of characters.
    return _WORD.findall(_UNSPACED_PAIR.sub(r" \1 ", prose))


@lru_cache(maxsize=100_000)
def stems_of(word: str) -> tuple[str, ...]:
    """The stems of an identifier's parts. A word that any claim might use has none."""
    if word.lower() in _FILLER:
        return ()
    return tuple(_stem(part.lower()) for part in _PART.findall(word))


def vectors(texts: Sequence[str]) -> csr_array:
    """A row for each text. The product of two rows is their cosine.

    A term weighs more when few of these texts hold it and when it comes early.
    """
    words = list(map(words_of, texts))
    terms_by_word = list(map(_terms_of, chain.from_iterable(words)))
    terms = list(chain.from_iterable(terms_by_word))
    columns = {term: column for column, term in enumerate(dict.fromkeys(terms))}
    lengths, sizes = np.fromiter(map(len, words), int), np.fromiter(map(len, terms_by_word), int)
    rows = np.arange(len(texts)).repeat(lengths).repeat(sizes)
    positions = (np.arange(len(sizes)) - (lengths.cumsum() - lengths).repeat(lengths)).repeat(sizes)

    earliness = (1 + positions / _HALF_WEIGHT_POSITION) ** -2.0
    matrix = csr_array((earliness, (rows, np.fromiter(map(columns.get, terms), int))), (len(texts), len(columns)))
    holders = np.bincount(matrix.indices)[matrix.indices]
    weights = np.sqrt(matrix.data) * (np.log((1 + _UNSEEN_CLAIMS + len(texts)) / (1 + holders)) + 0.5)
    row_of_weight = np.arange(len(texts)).repeat(np.diff(matrix.indptr))
    matrix.data = weights / np.sqrt(np.bincount(row_of_weight, weights**2))[row_of_weight]
    return matrix


@lru_cache(maxsize=100_000)
def _terms_of(word: str) -> tuple[str, ...]:
    """A word counts whole as well as by its stems, so `getUser` is more like itself than like `getUserRole`."""
    stems = stems_of(word)
    return (f"={word.lower()}", *stems) if stems else ()


def _stem(word: str) -> str:
    return next((word[: -len(end)] for end in _ENDINGS if word.endswith(end) and len(word) - len(end) >= 3), word)
