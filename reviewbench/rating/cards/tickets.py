"""The name by which a browser knows a card."""

from dataclasses import dataclass

from reviewbench.domain.vocabulary import Round
from reviewbench.support.hashing import digest


@dataclass(frozen=True)
class Tickets:
    """A ticket proves that a wording was dealt to this person for a round, and does not show which round."""

    secret: str
    person_id: int

    def issue(self, finding_key: str, round_: str) -> str:
        return f"{finding_key}.{digest(self.secret, self.person_id, finding_key, round_)}"

    def read(self, ticket: str) -> tuple[str, Round] | None:
        """The finding's key and the round, or None if the ticket is not this person's."""
        finding_key = ticket.partition(".")[0]
        return next(((finding_key, round_) for round_ in Round if self.issue(finding_key, round_) == ticket), None)
