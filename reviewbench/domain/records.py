"""One record type for each kind of table. Field names are the tables' column names."""

from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from reviewbench.domain.fields import (
    Amount,
    AnyCase,
    Document,
    FilePath,
    Flag,
    Line,
    Name,
    Number,
    Ordinal,
    Text,
    Timestamp,
)
from reviewbench.domain.vocabulary import (
    Action,
    Category,
    Confidence,
    CostBasis,
    Exposure,
    Origin,
    Round,
    Ruling,
    RunStatus,
    Severity,
    Side,
    Split,
    Verdict,
)
from reviewbench.support.hashing import digest

NO_ARM = "(earlier study)"
"""Fills the arm column of a reused wording."""


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    source: str = Field(default="", exclude=True)
    """Where the record was read, such as `runs.csv, row 4`. Errors begin with it."""


class Case(Record):
    case: Name
    title: Text | None = None
    kind: Name | None = None
    family: Name | None = None
    split: Annotated[Split, AnyCase] | None = None
    clean: Flag | None = None
    url: Name | None = None
    base: Name | None = None
    head: Name | None = None
    diff: Document | None = None
    context: Document | None = None
    contract: Document | None = None
    """What the change must do. Arms and raters see it."""
    policy: Document | None = None
    """The project's review policy. Arms and raters see it."""
    prior_comments: Document | None = None
    """Comments already on the change. Arms see them, and raters see them in neutral wording."""
    reproduce: Text | None = None
    """A command that shows the reference defect. Shown only at matching."""
    acceptable: Text | None = None
    """Notes on findings that count as catching a reference. Shown only at matching."""
    irrelevant: Text | None = None
    """Notes on findings that do not. Shown only at matching."""
    gold_review: Document | None = None
    """A model answer, shown beside each review that is scored on the rubric. No arm sees it."""
    answer_key: Text | None = None
    """For `smoke`: a JSON object of the fields that a right answer has. No arm sees it."""


class Located(Record):
    path: FilePath | None = None
    line: Line | None = None
    end_line: Line | None = None

    @model_validator(mode="after")
    def _lines_run_forward(self) -> Self:
        if self.line and self.end_line and self.end_line < self.line:
            raise ValueError(f"end_line {self.end_line} comes before line {self.line}")
        return self


class Reference(Located):
    case: Name
    reference: Name
    text: Text
    category: Annotated[Category, AnyCase] | None = None
    severity: Annotated[Severity, AnyCase] | None = None
    fix_commit: Name | None = None
    """The later commit that fixed the defect. Shown only at matching, as are its message and diff."""
    fix_message: Text | None = None
    fix_diff: Document | None = None


class BlamedLine(BaseModel):
    """As the commit that wrote it left it."""

    path: str
    line: int
    text: str


class FixEvidence(BaseModel):
    """The fix's message and diff, and the merged change that is blamed."""

    message: Text
    diff: Document
    base: Name
    head: Name
    title: Text | None = None
    fix_head: Name | None = None
    """The last commit of the merged change that holds the fix."""
    blamed: list[BlamedLine] = []


class DefectCandidate(Record):
    """A fix, and a commit that may have introduced its defect."""

    fix: Annotated[str, Field(pattern=r"^[0-9a-f]{40,64}$")]
    introduced: Annotated[str, Field(pattern=r"^[0-9a-f]{40,64}$")]
    confidence: Confidence
    path: Text | None
    line: Line | None
    text: Text
    severity: Severity | None = None
    decision: Ruling | None = None
    decided_by: Name | None = None
    decided_at: Timestamp | None = None
    evidence: FixEvidence


class Run(Record):
    case: Name
    arm: Name
    repetition: Ordinal = 1
    status: Annotated[RunStatus, AnyCase] = RunStatus.COMPLETED
    exclusion_reason: Text | None = None
    seconds: Amount | None = None
    queue_seconds: Amount | None = None
    cost_usd: Amount | None = None
    cost_basis: Annotated[CostBasis, AnyCase] | None = None
    price_basis: Text | None = None
    """The prices behind an estimated cost."""
    model: Name | None = None
    """The model that answered, or the tool's own name."""
    provider: Name | None = None
    reasoning: Name | None = None
    concurrency: Ordinal | None = None
    mandatory_pages_complete: Flag | None = None
    treatment_delivered: Flag | None = None
    format_compliant: Flag | None = None
    started_at: Name | None = None
    configuration: Text | None = None
    """The arm's settings at the time, as JSON."""
    error: Text | None = None
    checkout_gaps: Text | None = None
    """What the arm's checkout lacked, such as submodules or the content behind LFS pointers."""
    metrics: dict[Name, Number] = {}
    """Any other numeric column."""
    raw_output: str | None = Field(default=None, exclude=True)


class Finding(Located):
    case: Name
    arm: Name
    text: Text
    finding: Name | None = None
    repetition: Ordinal = 1
    side: Annotated[Side, AnyCase] = Side.RIGHT
    published: Flag = True
    concern: Name | None = None
    confirmed: Flag = True
    reviewed: Flag = True
    """A matcher has seen its concern, or nobody needs to."""
    neutral_text: Text | None = None
    restated_from: Text | None = None
    """The neutral text that a model's restatement replaced."""
    arm_severity: Name | None = None
    """The arm's own label. Raters never see it."""
    verifier: Text | None = None
    """What the arm's own verifier said of the candidate."""
    excluded_run: Flag = False
    """It came from an excluded attempt, not from the counted run with the same key."""
    late: Flag | None = None
    """Its arm came to the case after rating began there."""
    part_of: Name | None = None
    """The finding from which a rater split this claim."""
    retired: Flag = False
    """It was split into parts, which count in its place."""
    reused: Flag = False
    """A wording from an earlier study. It belongs to no arm or run of this one."""


class Match(Record):
    finding: Name
    reference: Name | None = None


class Rating(Record):
    finding: Name
    rater: Name
    verdict: Annotated[Verdict, AnyCase]
    round: Annotated[Round, AnyCase] = Round.FIRST
    category: Annotated[Category, AnyCase] | None = None
    severity: Annotated[Severity, AnyCase] | None = None
    origin: Annotated[Origin, AnyCase] | None = None
    evidence: Text | None = None
    seconds: Amount | None = None
    simulated: Flag = False
    after_reveal: Flag = False
    after_matching: Flag = False
    not_blind: Flag = False
    """The card plainly came from an arm that was added late."""
    reused: Flag = False
    """It was given in an earlier study of the same case."""
    own_category: Name | None = None
    """One of the study's own categories."""

    @model_validator(mode="after")
    def _own_category_has_a_standard_one(self) -> Self:
        if self.own_category and not self.category:
            raise ValueError(f"own_category '{self.own_category}' needs a category, the standard one that it counts as")
        return self


class ReviewScores(Record):
    """A person's rubric scores for one whole review."""

    case: Name
    arm: Name
    repetition: Ordinal
    rater: Name
    scores: dict[Name, Ordinal]
    basis: Name
    action: Action | None = None
    questions: Name | None = None
    seconds: Amount | None
    after_reveal: bool
    at: Timestamp


class Exposed(Record):
    """What a person has seen or declared that limits their rating."""

    person: Name
    case: Name
    finding: Name | None
    kind: Exposure


class MachineAnswer(Record):
    case: Name
    finding: Name | None
    arm: Name | None
    repetition: Ordinal | None
    task: Name
    model: Name
    answer: dict[str, Any]
    cost_usd: Amount | None
    at: Timestamp


class SourceFile(Record):
    """A changed file's whole text on one side of a case."""

    case: Name
    side: Side
    path: str
    content: Document


TABLE_KINDS: dict[str, type[Record]] = {
    "cases": Case,
    "references": Reference,
    "runs": Run,
    "findings": Finding,
    "matches": Match,
    "ratings": Rating,
}


def columns_of(kind: type[Record]) -> list[str]:
    """A table's columns, the required ones first."""
    fields = {name: field for name, field in kind.model_fields.items() if not field.exclude and name != "metrics"}
    return sorted(fields, key=lambda name: not fields[name].is_required())


def wording_key(neutral_text: str, path: str | None, line: int | None, end_line: int | None, side: str) -> str:
    """The same for findings that say the same words at one location."""
    return digest(" ".join(neutral_text.split()), path, line, end_line or line, side)
