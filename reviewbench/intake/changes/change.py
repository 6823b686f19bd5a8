"""A change, before it has become a case."""

from dataclasses import dataclass, field
from typing import Any

from pydantic import ValidationError

from reviewbench.domain.fields import explain
from reviewbench.domain.records import Case, Reference, SourceFile
from reviewbench.domain.vocabulary import Side
from reviewbench.intake.batch import Batch
from reviewbench.support import limits
from reviewbench.support.errors import UserError

_QUOTED_WORDS = 10
"""A shorter gold review may be one of the answers that its prompt offers."""


@dataclass
class Change:
    source: str
    values: dict[str, Any]
    """The case's columns."""
    files: dict[tuple[Side, str], str] = field(default_factory=dict)
    references: list[dict[str, Any]] = field(default_factory=list)
    repository: str | None = None
    notes: list[str] = field(default_factory=list)

    def keep_file(self, side: Side, path: str, content: bytes) -> None:
        if b"\0" not in content and len(content) <= limits.SOURCE_FILE_BYTES:
            self.files[side, path] = content.decode(errors="replace")


def as_batch(changes: list[Change], **given: Any) -> Batch:
    """What the user has `given` replaces what was read."""
    batch = Batch()
    for change in changes:
        values = change.values | {name: value for name, value in given.items() if value is not None}
        if len(values.get("diff", "")) > limits.DIFF_CHARACTERS:
            limit = limits.DIFF_CHARACTERS // limits.MEGABYTE
            raise UserError(f"{change.source}: the diff is larger than the limit of {limit} MB.")
        try:
            case = Case(source=change.source, **values)
            batch.references += [Reference(source=change.source, case=case.case, **row) for row in change.references]
        except ValidationError as error:
            raise UserError(f"{change.source}: {explain(error)}.") from error
        shown = " ".join(f"{case.context} {case.contract} {case.policy} {case.prior_comments}".split())
        if (gold := " ".join((case.gold_review or "").split())).count(" ") >= _QUOTED_WORDS and gold in shown:
            raise UserError(f"{change.source}: what the arms would see holds the gold review. Keep the two apart.")
        batch.cases.append(case)
        batch.source_files += [
            SourceFile(case=case.case, side=side, path=path, content=content)
            for (side, path), content in change.files.items()
        ]
        if change.repository:
            batch.repositories[case.case] = change.repository
        batch.notes += change.notes
    return batch
