"""A dry run: how many calls would be made, where they would go, and at what cost."""

from collections import Counter
from collections.abc import Iterator

from reviewbench.domain.protocol.machine_settings import Task
from reviewbench.intake.outputs.spend import expected_cost
from reviewbench.machine.questions import Inquiry
from reviewbench.runner.models.providers import model_client
from reviewbench.support.writing.phrases import counted

_SENT = {
    Task.MERGE: "Merges, from neutral claims and their places",
    Task.REFERENCES: "Reference suggestions, from neutral claims and the references",
    Task.RESTATE: "Restatements, from one neutral claim each",
    Task.JUDGE: "Verdicts, from a card with its case's code and documents",
    Task.RUBRIC: "Rubric scores, from a neutral review with its case's code, prompt and gold review",
}


def preview(inquiry: Inquiry) -> Iterator[str]:
    """It shows no prompt, because a lead who rates must not read the references or the cards beforehand."""
    calls = Counter(question.task for question in inquiry.questions)
    characters, costs = 0, []
    for question in inquiry.questions:
        prompt = question.prompt()
        characters += len(prompt)
        costs.append(expected_cost(inquiry.model, len(prompt)))
    for task, sent in _SENT.items():
        if calls[task]:
            yield f"{sent}: {counted(calls[task], 'call')}."
    where = f"model '{inquiry.model.model}' at {model_client(inquiry.model).url}"
    yield f"In all: {counted(calls.total(), 'call')} and {counted(characters, 'character')}, to {where}."
    yield f"Estimated cost: {'unknown' if None in costs else f'${sum(filter(None, costs)):,.4f}'}."
