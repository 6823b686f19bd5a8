"""The method's closed vocabularies. Categories, severities and origins are listed gravest first."""

from enum import StrEnum

from reviewbench.support.failures import Cause, Failure, Stop


class Verdict(StrEnum):
    SUPPORTED = "supported"
    UNSUPPORTED = "unsupported"
    UNRESOLVED = "unresolved"
    NOT_A_CLAIM = "not_a_claim"
    """Praise, a summary or page furniture. It counts in no figure but its own."""


CLAIM_VERDICTS = (Verdict.SUPPORTED, Verdict.UNSUPPORTED, Verdict.UNRESOLVED)

PENDING = "pending"

KNOWN_DEFECT = "known-defect"
"""The kind of a case that was picked for having a bug. Rates on such cases are not the everyday ones."""


class Category(StrEnum):
    RUNTIME = "runtime"
    TEST = "test"
    MAINTAINABILITY = "maintainability"
    COSMETIC = "cosmetic"


class Severity(StrEnum):
    CRITICAL = "critical"
    HIGH = "high"
    MEDIUM = "medium"
    LOW = "low"


class Origin(StrEnum):
    INTRODUCED = "introduced"
    PREEXISTING = "preexisting"


class Round(StrEnum):
    FIRST = "first"
    TIEBREAK = "tiebreak"
    RESOLUTION = "resolution"
    """Recorded by each of the raters who disagreed, after reading the other's evidence."""
    CLOSED = "closed"
    """A lead gave up on a concern that nobody was left to rate. Not a person's rating."""
    DECOY = "decoy"
    """A second look at a rated concern, mixed in to hide a late arm. It never changes a verdict."""


def rating_slot(round_: str) -> str:
    """A person has one answer in each slot. Nobody breaks a tie that they are part of, so those two rounds share."""
    return Round.FIRST if round_ == Round.TIEBREAK else round_


class Action(StrEnum):
    RATE = "rate"
    SKIP = "skip"
    UNDO = "undo"


class RunStatus(StrEnum):
    COMPLETED = "completed"
    FAILED = "failed"
    TIMEOUT = "timeout"
    INCOMPLETE = "incomplete"
    EXCLUDED = "excluded"

    @classmethod
    def after(cls, failure: Failure | None) -> "RunStatus":
        if failure is None:
            return cls.COMPLETED
        if isinstance(failure.cause, Stop):
            return cls.EXCLUDED
        if failure.cause in (Cause.TOO_LARGE, Cause.NOT_REVIEWED, Cause.TREATMENT):
            return cls.INCOMPLETE
        return cls.TIMEOUT if failure.cause == Cause.TIMEOUT else cls.FAILED


class CostBasis(StrEnum):
    ESTIMATED = "estimated"
    BILLED = "billed"


class Side(StrEnum):
    LEFT = "left"
    RIGHT = "right"


class Split(StrEnum):
    TUNING = "tuning"
    HOLDOUT = "holdout"


class Confidence(StrEnum):
    """That a change introduced the defect which a later one fixed."""

    STATED = "stated"
    LIKELY = "likely"
    POSSIBLE = "possible"


class Ruling(StrEnum):
    """What a lead made of a proposed defect."""

    ACCEPTED = "accepted"
    REJECTED = "rejected"


class Role(StrEnum):
    RATER = "rater"
    LEAD = "lead"


class Exposure(StrEnum):
    MATCHING = "matching"
    """They saw the case's references and groups or a whole review of it, or confirmed its known defect."""
    DISCUSSION = "discussion"
    """They saw the other ratings of one finding."""
    RECUSAL = "recusal"
    """They stepped back from the case."""
    RETURN = "return"
    """They came back to it, which ends the recusal."""


class Silence(StrEnum):
    """What it means when a findings table says nothing about a run."""

    CLEAN = "clean"
    MISSING = "missing"


class EventKind(StrEnum):
    PROTOCOL_FROZEN = "protocol_frozen"
    """Detail: hash, text."""
    AMENDMENT = "amendment"
    """Detail: hash, text, changed (top-level keys)."""
    AMENDMENT_REASON = "amendment_reason"
    """Detail: hash, reason."""
    REVEAL = "reveal"
    """Detail: through (the command or page), splits, and last_run, or cases if only some. No actor means every lead."""
    IMPORT = "import"
    IMPORT_CONTENTS = "import_contents"
    """Follows an import. Detail: number, added (counts by kind), amends (the imports whose rows it changed)."""
    TAKE_BACK = "take_back"
    """An import's rows were removed. Detail: number, added."""
    RUNNER = "runner"
    """`run` started or stopped."""
    DEDUP = "dedup"
    INVITE = "invite"
    REVOKE = "revoke"
    MATCHING = "matching"
    """A saved matching screen, or its undoing. Detail: case."""
    CARD_SPLIT = "card_split"
    RESTATEMENT_REJECTED = "restatement_rejected"
    CARD_FLAGGED = "card_flagged"
    """A rater thinks that a card gives its arm away. Detail: finding, reason."""
    CLOSE = "close"
    RECUSAL = "recusal"
    RETURN = "return"
    """A person came back to a case from which they had stepped back."""
    CALIBRATION = "calibration"
    """Detail: card, verdict, correct."""
    BLINDING_GUESS = "blinding_guess"
    """Detail: case, same (whether one arm made both claims), guess (whether the rater thought so)."""
    EXPORT = "export"
    MACHINE = "machine"
    """A model was asked to help. Detail: task."""
    LOOK = "look"
    """An interim look."""
    ANALYSIS = "analysis"
    """A report that could have adopted an arm, and so spent some of the error rate."""
    LATE_REFERENCES = "late_references"
    """References were added to cases that had been run. Detail: references (how many)."""
    REUSE = "reuse"
    DEFECT_ACCEPTED = "defect_accepted"
    """A defect from the repository's history became a reference. Detail: case, is_new_case."""
    DEFECT_WITHDRAWN = "defect_withdrawn"
    """That was undone. Detail: case."""
