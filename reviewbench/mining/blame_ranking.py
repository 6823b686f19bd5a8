"""Weighs the commits that wrote a fix's lines. The settings were chosen on ovn-org/ovn alone."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from reviewbench.domain.records import BlamedLine
from reviewbench.domain.vocabulary import Confidence
from reviewbench.mining.code_lines import Suspect
from reviewbench.mining.commit_log import LoggedCommit
from reviewbench.mining.fix_messages import Signal, fix_signal, words_of
from reviewbench.mining.line_tracing import DAY, Authored

LARGEST_FIX = {Signal.PLAIN: 200, Signal.HINTED: 100}
"""Changed lines of the product's code. A larger commit does more than fix one defect."""

_WEIGHT_BESIDE_AN_ADDITION = 0.5
_WEIGHT_OF_LIKENESS = 3
_LEAST_SHARE = 0.25
_LIKELY_SHARE, _LIKELY_DAYS = 0.75, 730
_MOST_FOR_A_FIX = 3
_MESSAGES_SAMPLED = 3000


class Culprit(NamedTuple):
    commit: LoggedCommit
    confidence: Confidence
    blamed: list[BlamedLine]


class BlameRanking:
    def __init__(self, log: list[LoggedCommit]) -> None:
        sample = log[:_MESSAGES_SAMPLED]
        self._messages = len(sample)
        self._uses = Counter(word for commit in sample for word in words_of(commit.subject, commit.body))

    def culprits(self, fix: LoggedCommit, suspects: list[Suspect], authored: list[Authored]) -> list[Culprit]:
        """The likeliest first: it wrote more of the lines, more recently, and its subject is more like the fix's."""
        by_commit: dict[str, list[Authored]] = defaultdict(list)
        for each in sorted(authored, key=lambda each: (not each.suspect.changed, each.suspect)):
            by_commit[each.commit.name].append(each)
        fix_words, is_plain = words_of(fix.subject, fix.body), fix_signal(fix.subject, fix.body) == Signal.PLAIN
        scored = []
        for lines in by_commit.values():
            commit = lines[0].commit
            share = _weight(each.suspect for each in lines) / _weight(suspects)
            days = max(0, fix.seconds - commit.seconds) / DAY
            if share >= _LEAST_SHARE:
                score = share * (1 + _WEIGHT_OF_LIKENESS * self._likeness(fix_words, commit)) / (days + 30) ** 0.25
                is_likely = is_plain and share >= _LIKELY_SHARE and days <= _LIKELY_DAYS
                confidence = Confidence.LIKELY if is_likely else Confidence.POSSIBLE
                scored.append(((is_likely, score), Culprit(commit, confidence, [each.written for each in lines])))
        scored.sort(key=lambda pair: pair[0], reverse=True)
        return [culprit for _, culprit in scored[:_MOST_FOR_A_FIX]]

    def _likeness(self, fix_words: set[str], commit: LoggedCommit) -> float:
        """The share of the commit's subject that the fix repeats. Rare words count for more."""
        rarity = {word: math.log((self._messages + 1) / (self._uses[word] + 1)) for word in words_of(commit.subject)}
        return math.fsum(rarity[word] for word in rarity.keys() & fix_words) / (math.fsum(rarity.values()) or 1)


def _weight(suspects: Iterable[Suspect]) -> float:
    return sum(1 if suspect.changed else _WEIGHT_BESIDE_AN_ADDITION for suspect in suspects)
