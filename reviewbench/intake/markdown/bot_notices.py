"""Tells when a bot says that it has not reviewed the change: it is out of quota, paused, broken or still at work."""

import re

from reviewbench.intake.markdown.comment_blocks import Block, BlockKind
from reviewbench.intake.markdown.house_style import split_labels

_BOT = r"^\W*(?:[\w-]+:? ){0,3}"
_CHANGE = r"(?:(?:this|the|your|these|any) )(?:pull request|merge request|pr|mr|diff|changes?|files)\b"
_ALLOWANCE = r"(?:(?:review|rate|usage|daily|weekly|monthly|spend(?:ing)?) )"
_WAS = r"(?:(?:was|were|is|are|has been|have been) )?"
_UNABLE = r"(?:unable|\w*n[o'’]t able|could ?n[o'’]t|cannot|can['’]t|failed)(?: to)?"
_ENDS = r"\W*$"

_NOTICES = (
    # Out of quota.
    rf"(?:^\W*|[-–—:] )(?:{_ALLOWANCE}+limits?|{_ALLOWANCE}*quota) {_WAS}(?:exceeded|reached|exhausted)"
    rf"(?:{_ENDS}|[.!] (?:please )?(?:wait|try again)\b)",
    rf"{_BOT}(?:limits?|quota) {_WAS}(?:exceeded|reached|exhausted) for (?:\w+ )?reviews?[.!]",
    r"\b(?:you(?:['’]ve|['’]re| have| are)?|your \w+ (?:has|is)) "
    r"(?:reached|exceeded|hit|used|(?:run )?out of)\b.{0,60}\b(?:limits?|quota|credits)\b",
    r"^@[\w-]+ has (?:reached|exceeded|used)\b(?=.{0,60}\b(?:limit|quota)\b).{0,80}\breview",
    r"\b(?:your|free) (?:\w+ )?(?:trial|subscription) (?:has )?(?:ended|expired)",
    # Too large.
    r"^\W*too many (?:changed )?files\b.{0,60}(?:\breview|[!.]?$)",
    r"\b(?:pull request|pr|diff|change) (?:is too (?:large|big)|is larger than|exceeds)\b.{0,40}\breview",
    # Declined.
    rf"{_BOT}reviews? {_WAS}(?:skipped|paused|failed|disabled|cancell?ed|aborted|timed out)\b",
    r"^\W*skipp(?:ed|ing) (?:the |this |pr |code )*review",
    rf"{_BOT}(?:skipped|stopped|paused|cancell?ed|did not|will not) review(?:ing)?(?: of)? {_CHANGE}",
    rf"\b{_CHANGE} (?:was not|wasn['’]t|has not been|will not be) reviewed\b",
    r"^\W*draft (?:pr|mr|pull request|merge request)s? (?:are|is|will)(?: not|n['’]t) (?:be |\w+ly )?reviewed\b",
    r"^\W*to use [\w -]{1,30} here, (?:create|connect|sign|log|install)\b",
    # Broken.
    rf"\b{_UNABLE} (?:(?:complete|finish|generate|create|perform) (?:the|this|a|my) (?:code )?review\b"
    rf"|review(?: {_CHANGE}|{_ENDS}| (?:because|due to)\b))",
    rf"{_BOT}review {_UNABLE} be (?:completed|finished|generated|performed|run)(?:{_ENDS}|[:.]| because| due to)",
    rf"^\W*failed to \w+ .{{0,30}}\b(?:for|of) (?:the |this )?(?:pr|pull request){_ENDS}",
    rf"{_BOT}(?:(?:encountered|hit|ran into) an (?:\w+ )?error|something went wrong|timed out)"
    rf"(?:{_ENDS}| after \d| ?[–—]|[.!,] (?:please )?try again"
    r"| (?:while )?(?:\w+ing (?:the|this|a) review|reviewing)\b)",
    # Unfinished.
    rf"{_BOT}review (?:is )?in progress(?:{_ENDS}|[.!…])",
    rf"{_BOT}(?:is )?(?:working|reviewing|analy[sz]ing)(?: on)?(?: {_CHANGE}| it)? ?(?:…|\.\.\.)",
    rf"{_BOT}(?:reviewing|analy[sz]ing) {_CHANGE}\W{{1,4}}(?:please wait|(?:this|it) (?:may|might|can|will) take)\b",
    rf"^\W*currently (?:processing|reviewing)\b.{{0,30}}\b{_CHANGE}",
)
_NOTICE = re.compile("|".join(_NOTICES), re.IGNORECASE)
# Set as code, but the name of an account.
_ACCOUNT = re.compile(r"^`[\w-]+`(?= has .{0,40}\breview (?:limit|quota)\b)")
# A progress line in another language.
_TRAILS_OFF = re.compile(r"(?=.*[^\x00-\x7f…])[^`.,。]{1,40}(?:…|\.\.\.)")


def is_notice(block: Block, *, is_first: bool) -> bool:
    """A claim about the code's own limits names code, or speaks of neither the reader nor the review."""
    if block.kind == BlockKind.CODE:
        return False
    words = _ACCOUNT.sub("@account", split_labels(block.text)[1])
    return bool(_NOTICE.search(words.partition("`")[0][:300]) or (is_first and _TRAILS_OFF.fullmatch(words)))
