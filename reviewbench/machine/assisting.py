"""The help that comes before people rate: merges, reference suggestions and restatements."""

from reviewbench.domain.protocol.machine_settings import Task
from reviewbench.machine.grouping import merge_questions, reference_questions
from reviewbench.machine.questions import Inquiry, open_inquiry
from reviewbench.machine.restating import restatement_questions
from reviewbench.store.study_store import Store

_QUESTIONS = {Task.MERGE: merge_questions, Task.REFERENCES: reference_questions, Task.RESTATE: restatement_questions}


def plan_assistance(store: Store) -> Inquiry:
    inquiry = open_inquiry(store, "assistant")
    wanted = [questions for task, questions in _QUESTIONS.items() if task in inquiry.settings.tasks]
    for case_id in inquiry.case_ids():
        with store.read() as connection:
            for questions in wanted:
                inquiry.questions += questions(inquiry, connection, case_id)
    return inquiry
