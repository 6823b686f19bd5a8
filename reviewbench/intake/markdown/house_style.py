"""The words that bots put around a claim, whoever makes them."""

import re
from enum import Enum, auto

EMOJI = "[\U0001f000-\U0001faff\u2600-\u27bf\u2b00-\u2bff\u2300-\u23ff\u2139\u203c\u2049\u24d8\ufe0f\u200d\u20e3]"

_GRADE = r"blocker|blocking|critical|severe|serious|major|high|medium|moderate|minor|low|trivial|nit(?:pick)?|p[0-4]"
_LEVEL = r"error|warning|important|caution|info|note|hint|tip|optional"
_TOPIC = (
    r"bugs?|issue|problem|defect|finding|concern|risk|suggestion|recommendation|question|observation|improvement"
    r"|refactor(?:ing)?|security|performance|correctness|reliability|maintainability|readability|style|logic|syntax"
    r"|testing|documentation|best practices?|code quality|quick win|action required|inconsistency|vulnerability"
)
_PART = (
    r"description|details?|explanation|summary|impact|fix(?:es)?|solution|evidence|context|root cause|reason(?:ing)?"
    r"|rationale|title|comment|what|why(?: (?:this|it) (?:matters|was flagged|is a (?:bug|problem)))?|how to fix"
)
_QUALIFIER = r"the|potential|possible|likely|suggested|proposed|recommended|general|non-?blocking|pre-?existing"
_SCALE = r"severity|priority|confidence(?: score| level)?|importance|category|effort"
_WORD = rf"(?:{_GRADE}|{_LEVEL}|{_TOPIC}|{_PART}|{_QUALIFIER}|{_SCALE})\b"
_WORDS = rf"{_WORD}(?:[ /,&_-]{{1,3}}{_WORD}){{0,4}}(?: ?\([\w /,-]{{1,30}}\))?"
_GRADES = rf"(?:{_GRADE}|{_LEVEL})(?:[ -](?:{_SCALE}))?"
_SCORE = rf"(?:{_SCALE}) ?[:=] ?(?:{_GRADE}|{_LEVEL}|{_TOPIC}|\d+(?:\.\d+)?(?: ?/ ?\d+|%)?)(?![\w-])"

_LEADING_LABEL = re.compile(
    rf"(?:(?:{EMOJI}|[\s|·•])+"
    rf"|\[!?(?:{_SCORE}|{_WORDS})\]:?|\((?:{_SCORE}|{_GRADES})\):?"
    rf"|{_SCORE}(?:[.,;]|(?= ?[|·•]| -|$| (?-i:[A-Z])))(?: - )?"
    rf"|{_WORDS}(?: #?\d{{1,2}})?(?: ?[:：](?!\S)| ?：| [-–—|·] | ?—|$)"
    rf"|(?:{_GRADE}) (?=`[^`]+:[\d-]+`$)"
    rf"|(?-i:P[0-4] (?=[A-Z`])|(?:CRITICAL|MAJOR|MINOR|BLOCKER) (?=[A-Z]))"
    r"){1,12}+",
    re.IGNORECASE,
)
_TRAILING_LABEL = re.compile(
    rf"(?:[\[(](?:{_SCORE}(?:[,;] {_SCORE})*|{_GRADE}|{_GRADES} (?:{_SCALE})|(?:{_GRADE}) (?:{_SCALE}))[\])]\.?"
    rf"|(?<=[.!?] ){_SCORE}\.?|\[{_WORDS}(?:, {_SCORE})\]|{EMOJI}+)$",
    re.IGNORECASE,
)
_CHIPS = re.compile(rf"(?:{EMOJI}+ ?[^|`]{{1,40}}(?:\| ?|$)){{2,6}}")
_ANY_GRADE = re.compile(rf"\b(?:{_GRADE})\b", re.IGNORECASE)
_ANY_LEVEL = re.compile(rf"\b(?:{_LEVEL})\b", re.IGNORECASE)

_BOILERPLATE = re.compile(
    r"\W*+(?:"
    # A later mark, which would give away a verdict.
    r"(?:(?:confirmed|marked) as )?(?:addressed|resolved|fixed|outdated)"
    r"(?:\W*$| (?:in|by|with) (?:commits?\b|`?[0-9a-f]{7}|@|the latest|a later))"
    r"|(?:this (?:\w+ ){1,2}(?:was|is) )?(?:auto(?:matically)?[- ]|ai[- ])?"
    r"(?:generated|powered|spotted|reviewed|posted|reported|found|detected|flagged) (?:by|with|using) "
    r"(?-i:[A-Z@\[]|an? (?:AI|bot))[^`,]{0,50}$"
    r"|(?:was|is) this (?:\w+ ){0,2}(?:helpful|useful)|(?:useful|helpful)\?|(?:please )?react (?:with|to this)\b"
    r"|(?:reply|comment|mention|tag) (?:with |to )?[`\"']?@\w|(?:note: )?if this \w+ .{0,80}\breply to this\b"
    r"|committable suggestion|also applies to:? (?:lines? )?[\d, .-]+$"
    r"|sources?: [\w /,-]{0,40}(?:linters|guidelines|learnings|instructions)[\w /,-]{0,40}$|copy this prompt"
    r"|(?:context|rule|learnings?) used:|\w+ (?:can|may) make mistakes|co-authored-by:)",
    re.IGNORECASE,
)
_INTRODUCES_FINDINGS = re.compile(
    r"\b(?:found|identified|spotted|noticed|left|have|are|following)\b(?! no\b| 0\b)[^.]{0,40}"
    r"\b(?:issues?|bugs?|problems?|findings?|concerns?|suggestions?|feedback|comments?)\b[^.]{0,60}:$",
    re.IGNORECASE,
)
_CHATTER = re.compile(
    r"\W*(?:(?:this|the|these) (?:pull request|merge request|pr|mr|change ?set|changes)\b"
    r"(?! (?:breaks?|fails?|leaks?|drops?|do(?:es)? not))"
    r"|(?:hey|hi|hello|thanks?|thank you|overall)\b|here(?: are|'s| is) (?:some|my|a summary|the)"
    r"|(?:\S+ ){0,3}reviewed\b|i(?:'ve| have) addressed|(?:\S+ ){0,4}(?:found no|did not find|didn't find)\b)",
    re.IGNORECASE,
)
_APPROVAL = re.compile(
    r"\[x\] |[|\s]*[✅✔✓☑👍👏]|\W*(?:lgtm\b|looks? good\W*$|none\W*$|no (?:\w+ ){0,2}(?:issues?|bugs?"
    r"|problems?|findings|concerns|comments|suggestions)\b"
    r"(?: (?:were |was )?(?:found|identified|detected|to report|in th)|\W*$|\.))",
    re.IGNORECASE,
)
_DID = r"done|add(?:s|ed)|fixe[sd]|update[sd]|implement(?:s|ed)|introduce[sd]|resolve[sd]"
# A line of a changelog, or one about another pull request.
WORK_DONE = re.compile(rf"(?:[\w &-]{{1,30}}: )?(?:{_DID})\b|[\w.-]+/[\w.-]+#\d", re.IGNORECASE)
_RESERVATION = re.compile(r"\b(?:but|however|except)\b", re.IGNORECASE)
# Such as "Impact" or "Location", under a claim's title.
FIELD = re.compile(
    rf"\W*(?:(?:{_QUALIFIER}) )?(?:(?!summary){_PART}|{_SCALE}|issue|problem|recommendation|risk"
    r"|files?|lines?|location)",
    re.IGNORECASE,
)


class SectionRole(Enum):
    """What a heading, or the summary of a collapsed section, introduces."""

    MACHINERY = auto()
    """Prompts for coding agents, logs of the bot's own work, and help."""
    FIX = auto()
    DETAIL = auto()
    """More about the claim before it."""
    FINDINGS = auto()
    SUMMARY = auto()
    REVIEW = auto()
    """The whole review: findings or a summary may follow."""
    CLAIM = auto()


# "Wrong summary" and "Missing diagram" are the titles of claims.
_FAULTY = r"missing|wrong|incorrect|invalid|stale|broken|empty|outdated|misleading|duplicate"
_ROLES = {
    SectionRole.MACHINERY: (
        r"(?:(?:copy|ai|agents?|llm|fix|coding) )*prompts?"
        r"|.*\b(?:prompts?|instructions) (?:for|to) .*(?:\bai|agents?|llms?|fix)\b.*"
        r"|(?:fix|open) (?:(?:all|this|it|issues) )*(?:with|in) \w+(?: \w+)?"
        r"|(?:ai|agent) instructions|tools(?: used)?|analysis chain|scripts? executed|verification (?:test|agent)"
        r"|(?:relevant )?(?:references|sources)|citations|learnings(?: \w+)?|additional (?:locations|context used)"
        r"|suggestion impact"
        r"|about \w+(?: \w+){0,3}|using (?-i:[A-Z][a-z]+ ?){2,3}|tips|(?:previous|earlier) reviews?\b.*"
    ),
    SectionRole.FIX: (
        r"(?:(?:proposed|suggested|recommended|minimal|committable) (?:\w+ ){0,3}?"
        r"(?:fix(?:es)?|patch|diff|changes?|suggestion|refactor|improvement|approach|pattern|implementation)\b.*"
        r"|(?:proposed|suggested) .{0,40}|(?:possible |example )?fix|suggestion|code suggestion)"
    ),
    SectionRole.FINDINGS: (
        r"(?!summary|no )(?:[\w/'-]+ ){0,4}(?:comments|issues|findings|suggestions|bugs|problems|concerns|nitpicks|nits"
        r"|defects|violations|observations|recommendations|focus areas)"
        r"(?: (?:found|identified|detected|outside|suppressed|for review|to (?:address|fix)|requiring|that)\b.{0,40})?"
        r"|1 (?:comment|issue|finding|suggestion)(?: (?:found|outside)\b.{0,40})?"
        r"|action required|must fix|should fix|(?:critical|major|minor|high|medium|low)(?: priority| severity)?"
    ),
    SectionRole.SUMMARY: (
        rf"(?!{_FAULTY})(?:[\w-]+ ){{0,3}}(?:walk-?through|summary|overview|guide|highlights|diagrams?|assessment"
        r"|verdict|conclusion|strengths|checklist)(?: (?:of|by|per) .{0,30})?"
        r"|(?:(?:key|main|reviewed|code|file|other|notable) )?(?:changes(?: made)?|changelog)|key improvements.*"
        r"|what(?:'s)? (?:changed|(?:looks|is) good)|(?:(?:passed|failed|pre-merge) )?checks(?: \|.*)?"
        r"|(?:\w+ )?files? (?:changed|(?:not )?reviewed|selected|ignored|skipped|with no|analysis).*"
        r"|(?:recent )?(?:review|run) (?:details|info|configuration)|commits|test plan|confidence score.*"
        r"|positives?(?: \w+)?|.*\+\d+/-\d+\W*"
    ),
    SectionRole.REVIEW: r"(?:[\w-]+ ){0,3}review(?:(?: (?:by|of|for|results?|complete)\b|:| [-–—]).*)?",
    SectionRole.DETAIL: rf"{_WORDS}|(?:view|show|see|click|more|extended) .{{0,30}}|code|examples?|",
}
_ROLE_PATTERNS = [(role, re.compile(pattern, re.IGNORECASE)) for role, pattern in _ROLES.items()]
_DECORATION = re.compile(r"^[^\w`]+|\s*\([\d.]+(?: \w+)?\)\W*$|[^\w`)]+$")


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def role_of(title: str) -> SectionRole:
    if len(title) > 120:
        return SectionRole.CLAIM
    bare = _DECORATION.sub("", re.sub(rf"{EMOJI}|`(\d+)`", r"\1", title))
    return next((role for role, pattern in _ROLE_PATTERNS if pattern.fullmatch(bare)), SectionRole.CLAIM)


def split_labels(text: str) -> tuple[str, str]:
    """A paragraph's labels of severity, category and section, and what is left without them."""
    if "|" in text[:60] and _CHIPS.fullmatch(text):
        return text, ""
    found = _LEADING_LABEL.match(text)
    labels, rest = (found[0], text[found.end() :]) if found else ("", text)
    for _ in range(3):
        found = _TRAILING_LABEL.search(rest, max(0, len(rest) - 70))
        if not found:
            break
        labels, rest = f"{labels} {found[0]}", rest[: found.start()].rstrip()
    return labels, rest


def severity_in(labels: str, *, grades_only: bool = False) -> str | None:
    """A grade such as "high" or "p1", or failing that a level such as "warning"."""
    found = _ANY_GRADE.search(labels) or (None if grades_only else _ANY_LEVEL.search(labels))
    return found[0].lower() if found else None


def introduces_findings(text: str) -> bool:
    return bool(_INTRODUCES_FINDINGS.search(text[-200:]))


def is_chatter(text: str) -> bool:
    """A greeting, or an account of the change or of the review."""
    return bool(_CHATTER.match(split_labels(text)[1]))


def is_approval(text: str) -> bool:
    """Praise or a ticked box, with no reservation."""
    return bool(_APPROVAL.match(text)) and not _RESERVATION.search(text)


def is_ticked_off(text: str) -> bool:
    return text.rstrip("\ufe0f. ").endswith(tuple("✅✔✓☑")) and not _RESERVATION.search(text)


def is_boilerplate(text: str) -> bool:
    """A signature, a plea for feedback, or a mark added later."""
    return len(text) < 300 and (bool(_BOILERPLATE.match(text)) or ("👍" in text and "👎" in text and "`" not in text))
