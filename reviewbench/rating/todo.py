"""What a rater with no cards left can still help with."""

from pydantic import BaseModel

from reviewbench.rating.blinding_check import next_pair
from reviewbench.rating.matching import ready_cases
from reviewbench.rating.people import Person
from reviewbench.rating.resolution import count_disagreements
from reviewbench.rating.scoring import next_reviews
from reviewbench.store.study import Study


class Todo(BaseModel):
    cases_to_match: int
    disagreements: int
    blinding_pairs: int
    reviews: int


def other_work(study: Study, person: Person) -> Todo:
    pair = next_pair(study, person)
    reviews = next_reviews(study, person).left if study.protocol.rubric else 0
    with study.read() as connection:
        return Todo(
            cases_to_match=len(ready_cases(connection, person)),
            disagreements=count_disagreements(connection, person),
            reviews=reviews,
            blinding_pairs=pair.remaining if pair else 0,
        )
