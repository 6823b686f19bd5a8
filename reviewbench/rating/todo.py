"""What a rater with no cards left can still help with."""

from pydantic import BaseModel

from reviewbench.rating.blinding_check import next_pair
from reviewbench.rating.cards.resolution import open_ties
from reviewbench.rating.eligibility import rater_pool
from reviewbench.rating.matching.matching_work import ready_cases
from reviewbench.rating.rubric.review_scoring import waiting_reviews
from reviewbench.rating.sign_in import Person
from reviewbench.store.stored_protocol import stored_protocol
from reviewbench.store.study_store import Store


class Todo(BaseModel):
    cases_to_match: int
    may_resolve: bool
    """Ties would have no third rater. Saying whether there are any would tell a vote while ratings can change."""
    blinding_pairs: int
    reviews: int


def other_work(store: Store, person: Person) -> Todo:
    pair = next_pair(store, person)
    with store.read() as connection:
        raters = stored_protocol(connection).raters
        has_own_tie = raters == 1 and any(tie.awaits(person.id) for tie in open_ties(connection))
        return Todo(
            cases_to_match=len(ready_cases(connection, person)),
            may_resolve=has_own_tie or len(rater_pool(connection)) == raters > 1,
            reviews=len(waiting_reviews(connection, store.secret, person)),
            blinding_pairs=pair.remaining if pair else 0,
        )
