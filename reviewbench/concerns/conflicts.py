"""Pairs of claims that share their words and still cannot be one concern."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reviewbench.concerns.similarity import Claim, line_gaps
from reviewbench.concerns.terms import NEGATIONS, Matrix, stems_of, words_of

_BRIEF_CHARACTERS = 100
_SAME_SPOT_LINES = 3
_WORTH_CHECKING = 0.15
_NEARLY_ALL = 0.75

# Asking for something says that it is absent.
_ABSENCE = NEGATIONS | {"should", "must", "add", "needs", "consider", "forgets", "omits", "ignores", "skips"}
_NEGATED_WORD = re.compile(
    r"\b(?:[Uu]n(?!der|i|til|less)|[Nn]on-|[Ff]ails? to |[Ii]n(?=valid|correct|secure|consistent))(?=[a-z]{3})"
)
_CLAUSE_END = re.compile(r"[.,;:!?] | - | (?:so|because|which|since) ")
_SUBJECT = re.compile(
    r"""`[^`\n]+`|(?<!\w)'[^'\s]+'|"[^"\n]+"|(?<![\w.])(?=[\w.]*(?:[a-z][A-Z]|_|\w\.[a-zA-Z]{2}|\w\())[\w.]*\w"""
)


class _Gist(NamedTuple):
    subjects: frozenset[str]
    """The code that the claim names."""
    predicate: frozenset[str]
    """The stems of its other words."""
    opening: frozenset[str]
    """The stems of its first clause."""
    is_negative: bool
    """Whether that clause denies what it names."""


def conflicts(claims: Sequence[Claim], scores: Matrix) -> NDArray[np.bool_]:
    """Which pairs must never share a proposal, given their similarities."""
    gaps = line_gaps(claims, claims)
    is_brief = np.array([len(claim.text) <= _BRIEF_CHARACTERS for claim in claims])
    # "Missing docstring" says what it is about only by where it stands.
    apart = is_brief & is_brief[:, None] & (gaps > _SAME_SPOT_LINES)

    gists = [_gist(claim.text[:600]) for claim in claims]
    subjects, predicates = _labels([g.subjects for g in gists]), _labels([g.predicate for g in gists])
    names_code = np.array([bool(gist.subjects) for gist in gists])
    # One message, as a linter gives it, on another line or about another name.
    same_message = (predicates == predicates[:, None]) & (is_brief | ~np.isnan(gaps))
    apart |= same_message & ((gaps > 0) | (names_code & names_code[:, None] & (subjects != subjects[:, None])))

    is_negative = np.array([gist.is_negative for gist in gists])
    opposed = is_negative != is_negative[:, None]
    both_brief = is_brief & is_brief[:, None]
    doubtful = np.triu((opposed | both_brief) & ~apart & (scores > _WORTH_CHECKING), 1)
    for one, other in np.argwhere(doubtful).tolist():
        first, second = gists[one], gists[other]
        if _contradict(first, second) or (both_brief[one, other] and _share_only_a_subject(first, second)):
            apart[one, other] = apart[other, one] = True
    np.fill_diagonal(apart, False)
    return apart


def _contradict(one: _Gist, other: _Gist) -> bool:
    if one.is_negative == other.is_negative or not one.opening:
        return False
    return len(one.opening & other.opening) >= _NEARLY_ALL * len(one.opening | other.opening)


def _share_only_a_subject(one: _Gist, other: _Gist) -> bool:
    """Two claims on one line name the same code, and say different things of it."""
    named = {stem for subject in one.subjects | other.subjects for stem in _stems(subject)}
    said, also_said = one.predicate - named, other.predicate - named
    return bool(said and also_said) and not said & also_said


@lru_cache(maxsize=4_096)
def _gist(text: str) -> _Gist:
    subjects = frozenset(name.strip("`'\"()").rpartition(".")[2] for name in _SUBJECT.findall(text))
    predicate = _stems(_NEGATED_WORD.sub("", _SUBJECT.sub(" ", text)))
    opening = _NEGATED_WORD.sub("not ", _CLAUSE_END.split(text, 1)[0]).replace("can't", "cannot")
    words = opening.lower().replace("'", " ").split()
    # "Should not" asks for what "should" denies.
    denials = sum(word.strip(".") in _ABSENCE for word in words)
    return _Gist(subjects, predicate, _stems(opening) - _ABSENCE, denials % 2 == 1)


def _stems(text: str) -> frozenset[str]:
    return frozenset(stem for word in words_of(text) for stem in stems_of(word) if not stem.isdigit())


def _labels(sets: list[frozenset[str]]) -> NDArray[np.int64]:
    numbers: dict[frozenset[str], int] = {}
    return np.array([numbers.setdefault(members, len(numbers)) for members in sets])
