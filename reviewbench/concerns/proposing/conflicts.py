"""Pairs of claims that share their words and still cannot be one concern."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, filterfalse
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reviewbench.concerns.proposing.similarity import NEAR_MISS, ComparedClaim, Matrix, line_gaps
from reviewbench.concerns.proposing.term_vectors import NEGATIONS, stems_of, words_of

_BRIEF_CHARACTERS = 100
_SAME_SPOT_LINES = 3
_NEARLY_ALL = 0.75
_CACHED = 2_000

# Asking for something says that it is absent.
_ABSENCE = NEGATIONS | {"should", "must", "add", "needs", "consider", "forgets", "omits", "ignores", "skips"}
_NEGATED_WORD = re.compile(
    r"\b(?:[Uu]n(?!der|i|til|less)|[Nn]on-|[Ff]ails? to |[Ii]n(?=valid|correct|secure|consistent))(?=[a-z]{3})"
)
_CLAUSE_END = re.compile(r"[.,;:!?] | - | (?:so|because|which|since) ")
_SUBJECT = re.compile(
    r"""(`[^`\n]+`|(?<!\w)'[^'\s]+'|"[^"\n]+"|(?<![\w.])(?=[\w.]*(?:[a-z][A-Z]|_|\w\.[a-zA-Z]{2}|\w\())[\w.]*\w)"""
)


class _Message(NamedTuple):
    subjects: frozenset[str] = frozenset()
    """The code that a claim names."""
    predicate: frozenset[str] = frozenset()
    """The stems of its other words."""


Pairs = NDArray[np.bool_]


def conflicts(claims: Sequence[ComparedClaim], scores: Matrix) -> Pairs:
    """Which pairs must never share a proposal, given their similarities."""
    texts = [claim.text[:600] for claim in claims]
    gaps = line_gaps(claims, claims)
    is_brief = np.array([len(text) <= _BRIEF_CHARACTERS for text in texts], bool)
    both_brief = is_brief & is_brief[:, None]
    # "Missing docstring" says what it is about only by where it stands.
    apart: Pairs = both_brief & (gaps > _SAME_SPOT_LINES)

    alike = (scores > NEAR_MISS) & ~np.eye(len(claims), dtype=bool)
    lengths = np.array([text.count(" ") for text in texts])
    apart |= _repeats(texts, gaps, alike & ~apart & (both_brief | (lengths == lengths[:, None])))

    is_denial = np.array([_is_denial(_opening(text)) for text in texts])
    for suspects, is_conflict in ((is_denial != is_denial[:, None], _open_alike), (both_brief, _share_only_a_subject)):
        for one, other in np.argwhere(np.triu(suspects & alike & ~apart)).tolist():
            if is_conflict(texts[one], texts[other]):
                apart[one, other] = apart[other, one] = True
    return apart


def _repeats(texts: list[str], gaps: Matrix, suspects: Pairs) -> Pairs:
    """One message, as a linter gives it, on another line or about another name."""
    if not suspects.any():
        return suspects
    is_suspect = np.count_nonzero(suspects, axis=1).tolist()
    messages = [_message(text) if needed else _Message() for text, needed in zip(texts, is_suspect, strict=True)]
    subjects, predicates = _labels([m.subjects for m in messages]), _labels([m.predicate for m in messages])
    names_code = np.array([bool(message.subjects) for message in messages])
    other_name = names_code & names_code[:, None] & (subjects != subjects[:, None])
    return np.asarray(suspects & (predicates == predicates[:, None]) & ((gaps > 0) | other_name))


def _open_alike(one: str, other: str) -> bool:
    first, second = _opening_stems(one), _opening_stems(other)
    return bool(first) and len(first & second) >= _NEARLY_ALL * len(first | second)


def _share_only_a_subject(one: str, other: str) -> bool:
    """Two claims on one line name the same code, and say different things of it."""
    first, second = _message(one), _message(other)
    named = _stems(" ".join(sorted(first.subjects | second.subjects)))
    said, also_said = first.predicate - named, second.predicate - named
    return bool(said and also_said) and not said & also_said


@lru_cache(maxsize=_CACHED)
def _message(text: str) -> _Message:
    parts = _SUBJECT.split(text)
    subjects = frozenset(name.strip("`'\"()").rpartition(".")[2] for name in parts[1::2])
    return _Message(subjects, _stems(_NEGATED_WORD.sub("", " ".join(parts[::2]))))


@lru_cache(maxsize=_CACHED)
def _opening(text: str) -> str:
    """The first clause, with `unsafe` spelt as `not safe`."""
    return _NEGATED_WORD.sub("not ", _CLAUSE_END.split(text, maxsplit=1)[0]).replace("can't", "cannot")


@lru_cache(maxsize=_CACHED)
def _opening_stems(text: str) -> frozenset[str]:
    """An identifier counts once, or sharing a long one would make any two openings nearly the same."""
    words = filterfalse(str.isdigit, words_of(_opening(text)))
    return frozenset("".join(stems) for stems in map(stems_of, words) if stems) - _ABSENCE


def _is_denial(clause: str) -> bool:
    """Denials cancel in pairs: "should not log it" says what "logs it" says."""
    return sum(map(_ABSENCE.__contains__, clause.lower().replace("'", " ").rstrip(".").split())) % 2 == 1


def _stems(text: str) -> frozenset[str]:
    return frozenset(filterfalse(str.isdigit, chain.from_iterable(map(stems_of, words_of(text)))))


def _labels(sets: list[frozenset[str]]) -> NDArray[np.int64]:
    numbers: dict[frozenset[str], int] = {}
    return np.array([numbers.setdefault(members, len(numbers)) for members in sets])
