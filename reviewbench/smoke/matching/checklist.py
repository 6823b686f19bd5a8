"""What one case expects of an answer, and how one run met it."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple, cast

from reviewbench.domain.protocol.smoke_settings import SmokeSettings
from reviewbench.domain.vocabulary import RunStatus
from reviewbench.intake.changes.plain_prompts import parse_answer_key
from reviewbench.smoke.matching.answer_keys import AnswerKey
from reviewbench.smoke.matching.phrase_search import Synonyms, fold, holds, links_to, words
from reviewbench.smoke.matching.sentence_flags import described, is_sentence
from reviewbench.smoke.smoke_scope import Published
from reviewbench.store.engine.bulk_rows import AnyRow

UNLABELLED = "(none)"


class Count(NamedTuple):
    met: float
    of: int


@dataclass(slots=True)
class RunScore:
    case: str
    arm: str
    repetition: int
    status: str
    seconds: float | None
    cost_usd: float | None
    counts: dict[str, Count]
    """For each check that applies to the run."""
    flags_caught: list[str]
    flags_missed: list[str]
    terms_missing: list[str]
    terms_forbidden: list[str]
    fields_wrong: list[str]
    severities: Counter[str]
    words: frozenset[str]

    @property
    def failed(self) -> bool:
        return self.status != RunStatus.COMPLETED


class Checklist:
    def __init__(self, case: AnyRow, flags: list[AnyRow], settings: SmokeSettings, synonyms: Synonyms) -> None:
        self._case = case
        rules = [rule for rule in (settings, settings.kinds.get(case.kind), settings.cases.get(case.name)) if rule]
        self.flags = {flag.name: synonyms.wordings(flag.text, flag.name) for flag in flags}
        self._sentences = [flag for flag in flags if is_sentence(flag.text)]
        self._required = _terms([term for rule in rules for term in rule.required_terms], synonyms)
        self._forbidden = _terms([term for rule in rules for term in rule.forbidden_terms], synonyms)
        self._link = next((rule.source_link for rule in reversed(rules) if rule.source_link), None)
        self._patterns = [re.compile(pattern, re.MULTILINE) for rule in rules for pattern in rule.format_matches]
        key = parse_answer_key(case.answer_key, f"The answer key of case '{case.name}'") if case.answer_key else {}
        self._key = AnswerKey(key, synonyms)

    def score(self, run: AnyRow, published: list[Published], *, has_format: bool) -> RunScore:
        texts = [finding.text for finding in published]
        # No phrase holds a line break, so none is found across two findings.
        folded, answer = "\n".join(map(fold, texts)), "\n".join(texts)
        quoted, said, forbidden = (_found(each, folded) for each in (self.flags, self._required, self._forbidden))
        found = described(self._sentences, published, is_plain=self._case.is_plain).union(quoted)
        caught = [flag for flag in self.flags if flag in found]
        wrong, compliant = self._key.wrong(answer), self._keeps_format(run, answer, has_format)
        counts = {
            "flags": Count(len(caught), len(self.flags)),
            "required_terms": Count(len(said), len(self._required)),
            "forbidden_terms": Count(bool(forbidden), bool(self._forbidden)),
            "source_link": Count(bool(self._link and links_to(texts, self._link)), bool(self._link)),
            "answer_key": Count(len(self._key.fields) - len(wrong), len(self._key.fields)),
            "format": Count(bool(compliant), compliant is not None),
        }
        return RunScore(
            case=self._case.name,
            arm=run.arm,
            repetition=run.repetition,
            status=run.status,
            seconds=run.seconds,
            cost_usd=run.cost_usd,
            counts={name: count for name, count in counts.items() if count.of},
            flags_caught=caught,
            flags_missed=[flag for flag in self.flags if flag not in caught],
            terms_missing=[term for term in self._required if term not in said],
            terms_forbidden=forbidden,
            fields_wrong=wrong,
            severities=Counter(finding.severity.lower() if finding.severity else UNLABELLED for finding in published),
            words=words(folded),
        )

    def _keeps_format(self, run: AnyRow, answer: str, has_format: bool) -> bool | None:
        """None if no format was asked for, or if an imported run does not say."""
        completed = run.status == RunStatus.COMPLETED
        if self._patterns:
            return completed and run.format_compliant is not False and all(p.search(answer) for p in self._patterns)
        if completed:
            return cast(bool | None, run.format_compliant)
        return False if has_format else None


def _terms(terms: list[str], synonyms: Synonyms) -> dict[str, frozenset[str]]:
    once = {synonyms.wordings(term): term for term in terms}
    return {term: wordings for wordings, term in once.items()}


def _found(sought: dict[str, frozenset[str]], folded: str) -> list[str]:
    return [name for name, wordings in sought.items() if any(holds(folded, wording) for wording in wordings)]
