"""Writes api.d.ts, the browser's view of the API's models. Run `python -m tests.javascript.api_types`."""

import json
from importlib import import_module
from pathlib import Path
from pkgutil import walk_packages

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, models_json_schema

from reviewbench import mining, rating

DECLARATIONS = Path(__file__).with_name("api.d.ts")

# The models of each call's request and reply. None stands for an empty object.
CALLS = {
    "answers": ("Answers", "Receipt"),
    "case": ("CaseRequest", "CaseOverview"),
    "code": ("ListingRequest", "Listing"),
    "come-back": ("CaseRequest", None),
    "deck": ("DeckRequest", "Deck"),
    "defects/next": ("NextCandidateRequest", "CandidateScreen"),
    "defects/rule": ("RulingRequest", None),
    "defects/undo": ("TakeBackRequest", None),
    "disagreements": (None, "Disagreements"),
    "history": ("HistoryRequest", "History"),
    "matching/hold": ("HoldRequest", None),
    "matching/list": (None, "MatchingList"),
    "matching/matched": ("MatchedCasesRequest", "MatchedCases"),
    "matching/open": ("OpenRequest", "Opened"),
    "matching/reject": ("Rejection", "SavedEdit"),
    "matching/save": ("Matching", "SavedEdit"),
    "reviews": ("ReviewsRequest", "Reviews"),
    "search": ("SearchRequest", "SearchResult"),
    "split": ("SplitRequest", "SavedEdit"),
    "step-back": ("CaseRequest", None),
    "todo": (None, "Todo"),
    "undo": ("SavedEdit", None),
}
EMPTY = "Record<string, never>"
SCALARS = {"string": "string", "integer": "number", "number": "number", "boolean": "boolean", "null": "null"}


class WholeReplies(GenerateJsonSchema):
    """A request may leave out a field with a default, but a reply always holds it."""

    def field_is_required(self, field, total):
        return self.mode == "serialization" or super().field_is_required(field, total)


def rating_models():
    found = [each for package in (mining, rating) for each in walk_packages(package.__path__, f"{package.__name__}.")]
    modules = [import_module(each.name) for each in found]
    members = [member for module in modules for member in vars(module).values()]
    return {member.__name__: member for member in members if isinstance(member, type(BaseModel))}


def type_name(reference):
    """Where a model is both sent and received, pydantic names the two forms `X-Input` and `X-Output`."""
    return reference.rpartition("/")[2].removesuffix("-Output").replace("-", "")


def typescript(schema):
    match schema:
        case {"$ref": reference}:
            return type_name(reference)
        case {"anyOf": options}:
            return " | ".join(map(typescript, options))
        case {"enum": values}:
            return " | ".join(map(json.dumps, values))
        case {"const": value}:
            return json.dumps(value)
        case {"prefixItems": items}:
            return f"[{', '.join(map(typescript, items))}]"
        case {"items": item}:
            return f"Array<{typescript(item)}>"
        case {"properties": fields}:
            required = schema.get("required", [])
            lines = (f"    {name}{'' if name in required else '?'}: {typescript(fields[name])};\n" for name in fields)
            return f"{{\n{''.join(lines)}  }}"
        case {"additionalProperties": value}:
            return f"Record<string, {typescript(value)}>"
    return SCALARS[schema["type"]]


def declarations():
    models = rating_models()
    uses = [use for pair in CALLS.values() for use in zip(pair, ("validation", "serialization"), strict=True) if use[0]]
    references, schema = models_json_schema(
        [(models[name], mode) for name, mode in uses], schema_generator=WholeReplies
    )

    def body(name, mode):
        return typescript(references[models[name], mode]) if name else EMPTY

    lines = [
        "// Generated from the pydantic models by `python -m tests.javascript.api_types`.",
        "declare namespace Api {",
        "  type Calls = {",
        *(
            f'    "{call}": {{ request: {body(request, "validation")}; reply: {body(reply, "serialization")} }};'
            for call, (request, reply) in CALLS.items()
        ),
        "  };",
        *(f"  type {type_name(name)} = {typescript(definition)};" for name, definition in schema["$defs"].items()),
        "}",
    ]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    DECLARATIONS.write_text(declarations(), encoding="utf-8")
