"""Turns claims into vectors of weighted terms."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from reviewbench.intake.markdown.house_style import word_set

Matrix = NDArray[np.float32]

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
_MOST_COLUMNS = 8_192
_SMALL_PRODUCT = 50_000_000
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


def vectors(claims: Sequence[Sequence[str]]) -> Matrix:
    """A row for each claim, given as its words. The product of two rows is their cosine.

    A term weighs more when few of these claims hold it and when it comes early. Terms that only one claim holds have no
    column, as they add to no product, but they do add to its length.
    """
    counts = np.array([len(words) for words in claims], dtype=np.int64)
    word_terms = list(map(_terms_of, chain.from_iterable(claims)))
    sizes = np.fromiter(map(len, word_terms), np.int64, len(word_terms)) // 4
    positions = np.arange(len(sizes)) - np.repeat(counts.cumsum() - counts, counts)
    rows = np.repeat(np.repeat(np.arange(len(claims)), counts), sizes)
    terms = np.frombuffer(b"".join(word_terms), np.uint32).astype(np.int64)

    cells, cell_of_use = np.unique(terms * len(claims) + rows, return_inverse=True)
    weights = np.sqrt(np.bincount(cell_of_use, np.repeat((1 + positions / _HALF_WEIGHT_POSITION) ** -2.0, sizes)))
    terms, rows = np.divmod(cells, max(1, len(claims)))
    is_first = np.diff(terms, prepend=-1) != 0
    term_of_cell = is_first.cumsum() - 1
    holders = np.bincount(term_of_cell)[term_of_cell]
    is_shared = holders > 1
    weights *= np.log((1 + _UNSEEN_CLAIMS + len(claims)) / (1 + holders)) + 0.5

    columns = (is_first & is_shared).cumsum()[is_shared] % _MOST_COLUMNS
    matrix = np.zeros((len(claims), columns.max(initial=0) + 1), np.float32)
    lengths = np.sqrt(np.bincount(rows, weights**2, len(claims)))
    matrix[rows[is_shared], columns] = (weights / lengths[rows])[is_shared]
    return matrix


def products(left: Matrix, right: Matrix) -> Matrix:
    """Each row of `left` times each row of `right`."""
    # For a small product, BLAS takes far longer to wake its threads than to multiply.
    is_small = left.size * len(right) < _SMALL_PRODUCT
    return np.asarray(np.einsum("ik,jk->ij", left, right) if is_small else left @ right.T)


@lru_cache(maxsize=100_000)
def _terms_of(word: str) -> bytes:
    """Hashes of each stem and of its runs of four letters, which let `validate` resemble `invalid`."""
    padded = [f" {stem} " for stem in stems_of(word)]
    terms = [f"={stem}" for stem in padded] + [stem[i : i + 4] for stem in padded for i in range(max(1, len(stem) - 3))]
    return np.array([crc32(term.encode(errors="replace")) for term in terms], np.uint32).tobytes()


def _stem(word: str) -> str:
    return next((word[: -len(end)] for end in _ENDINGS if word.endswith(end) and len(word) - len(end) >= 3), word)
