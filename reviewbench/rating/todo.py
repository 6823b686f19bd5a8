"""What a rater with no cards left can still help with."""

from pydantic import BaseModel

from reviewbench.rating.blinding_check import next_pair
from reviewbench.rating.cards.resolution import open_ties
from reviewbench.rating.matching.matching_work import ready_cases
from reviewbench.rating.rubric.review_scoring import waiting_reviews
from reviewbench.rating.sign_in import Person
from reviewbench.store.stored_protocol import stored_protocol
from reviewbench.store.study_store import Store


class Todo(BaseModel):
    cases_to_match: int
    may_resolve: bool
    """In a team of any size, a tie can be left with no third rater. Saying whether one is would tell a vote."""
    blinding_pairs: int
    reviews: int


def other_work(store: Store, person: Person) -> Todo:
    pair = next_pair(store, person)
    with store.read() as connection:
        rates_alone = stored_protocol(connection).raters == 1
        return Todo(
            cases_to_match=len(ready_cases(connection, person)),
            may_resolve=not rates_alone or any(tie.awaits(person.id) for tie in open_ties(connection)),
            reviews=len(waiting_reviews(connection, store.secret, person)),
            blinding_pairs=pair.remaining if pair else 0,
        )
