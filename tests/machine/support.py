"""A scripted model behind a loopback server, and studies that use it."""

import json
import re

from reviewbench.concerns.dedup import deduplicate
from tests.runner.support import completion, rows


def blocks(prompt):
    """The prompt's blocks by name, read as the prompt tells the model to read them."""
    mark = re.search(r"<NAME-(\w+)>", prompt)[1]
    return dict(re.findall(rf"^<([\w-]+)-{mark}>\n(.*?)\n</\1-{mark}>$", prompt, re.MULTILINE | re.DOTALL))


def answering(answer):
    """A reply whose JSON is a function of the prompt's blocks."""
    return lambda request: completion(json.dumps(answer(blocks(request.prompt))))


def numbers_of(shown, *words, kind="claim"):
    named = {name: text for name, text in shown.items() if name.startswith(f"{kind}-")}
    return [int(name.partition("-")[2]) for name, text in named.items() if any(word in text for word in words)]


def machine(server, role, *, settings="", model="", kind="openai"):
    served = f'kind = "{kind}"\nbase_url = "{server.url}/v1"\nmodel = "helper-1"\n{model}'
    return f"[machine]\n{settings}\n[machine.{role}]\n{served}\n"


def ready_study(make_study, protocol, raters=1, **tables):
    study = make_study(raters, protocol, **tables)
    deduplicate(study)
    return study


def by_name(study):
    return {row.name: row for row in rows(study, "findings")}


def stored(study, task):
    return [row.answer for row in rows(study, "machine_answers") if row.task == task]
