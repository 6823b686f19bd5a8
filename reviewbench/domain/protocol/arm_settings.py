"""The `[arms.NAME]` sections of study.toml."""

import re
from collections.abc import Mapping
from typing import Annotated, Literal, Self
from urllib.parse import parse_qsl, urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, JsonValue, SerializeAsAny, model_validator

from reviewbench.domain.fields import Amount, Name
from reviewbench.domain.protocol.base_settings import Settings
from reviewbench.domain.protocol.collection_settings import Pattern
from reviewbench.domain.protocol.launchers import tool_of
from reviewbench.domain.protocol.written_keys import ADVICE, NAMED_KEY
from reviewbench.support.errors import UserError, suggest
from reviewbench.support.http.keys import SECRET_NAME


def _variable_name(name: str) -> str:
    # The message must not repeat the value: it may be the key itself.
    if not re.fullmatch(r"[A-Za-z_]\w*", name) or re.search(r"(?=.*[a-z])[A-Za-z0-9]{24}", name):
        raise ValueError("give the name of an environment variable, never the key itself")
    return name


def _holds_no_secret(values: dict[str, str]) -> dict[str, str]:
    for name, value in values.items():
        if SECRET_NAME.search(name) and not NAMED_KEY.search(value):
            raise ValueError(f"'{name}' looks like a key, and study.toml is stored. {ADVICE}")
    return values


def _web_address(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0 or re.search(r"\s", url):
        raise ValueError("give an address that begins with http:// or https://")
    if "@" in parts.netloc:
        raise ValueError("the address holds a password, and study.toml is stored. Use api_key_env")
    if any(SECRET_NAME.search(name) for name, _ in parse_qsl(parts.query)):
        raise ValueError("the address holds a key, and study.toml is stored. Use api_key_env")
    return url


Variable = Annotated[str, AfterValidator(_variable_name)]
Address = Annotated[str, AfterValidator(_web_address)]
PlainValues = Annotated[dict[str, str], AfterValidator(_holds_no_secret)]


class Prices(Settings):
    """In US dollars."""

    input: Amount | None = None
    """US dollars for a million uncached input tokens."""
    output: Amount | None = None
    """For a million output or reasoning tokens."""
    cached_input: Amount | None = None
    """For a million tokens read from the provider's cache. Without it, they cost as much as input."""
    cache_write: Amount | None = None
    """For a million tokens written to that cache. Without it, they cost as much as input."""
    per_hour: Amount | None = None
    """For an hour of self-hosted hardware."""
    per_run: Amount | None = None
    """For one review."""

    @model_validator(mode="after")
    def _has_one_basis(self) -> Self:
        by_token = (self.input, self.output, self.cached_input, self.cache_write) != (None,) * 4
        bases = by_token + (self.per_hour is not None) + (self.per_run is not None)
        if bases != 1 or (by_token and None in (self.input, self.output)):
            raise ValueError("give either input and output, or per_hour, or per_run")
        return self


class Treatment(Settings):
    """What shows that the intended difference reached the reviewer. A run that fails the check is incomplete."""

    prompt_matches: Pattern | None = None
    """A regular expression that every prompt must match."""
    output_matches: Pattern | None = None
    """A regular expression that the output must match."""
    at_least: dict[str, float] = {}
    """The least value of each named metric."""


class ArmSettings(Settings):
    """An arm of the kind `imported`, and what every other kind has too."""

    kind: str
    """Without it: imported if the arm has no keys but these, and otherwise command."""
    model: Name | None = None
    """The model behind the arm."""
    known_as: list[Name] = []
    """Other names that would give the arm away to a rater."""
    notes: str | dict[str, str | int | float | bool] = ""
    """The lead's notes: passes, region, training data, conditions that cannot be controlled."""

    def identifying_words(self) -> list[str]:
        """Words, beside the arm's name, that would tell a rater who made a finding."""
        model = [self.model, self.model.rpartition("/")[2]] if self.model else []
        return [word for word in dict.fromkeys([*model, *self.known_as, *self._own_words()]) if word]

    def _own_words(self) -> list[str]:
        return []


class DrivenArm(ArmSettings):
    timeout_seconds: float = Field(default=900, gt=0, le=1_000_000)
    """The time for a whole review, retries included."""
    prices: Prices | None = None
    """What a cost is estimated from."""
    treatment: Treatment | None = None
    """A check that the setting under test reached the reviewer."""
    # "all" is no part of the protocol hashes that studies have already published.
    scope: Literal["all", "changed_files", "changed_lines"] | None = Field(None, exclude_if=lambda name: name == "all")
    """Which findings are kept. Without it: as in the arm's earlier runs, or changed_lines for a linter, or all."""


class PromptSettings(Settings):
    prompt: str | None = None
    """A template in place of the default review prompt."""
    prompt_file: str | None = None
    """A file that holds the template, relative to the study's folder."""
    instructions: str | None = None
    """Text to add at the end of every prompt."""

    @model_validator(mode="after")
    def _has_one_template(self) -> Self:
        if self.prompt is not None and self.prompt_file is not None:
            raise ValueError("give prompt or prompt_file, not both")
        return self


class Variant(PromptSettings):
    system: str | None = None
    """A model's system prompt."""


class PromptedArm(DrivenArm, PromptSettings):
    prose: bool = False
    """Read an answer on a diff that is not JSON as a review in Markdown."""
    variants: dict[Name, Variant] = {}
    """Other prompts. Each runs as an arm of its own, named ARM/VARIANT."""

    @model_validator(mode="after")
    def _variants_apply(self) -> Self:
        if not isinstance(self, ModelArm) and any(variant.system is not None for variant in self.variants.values()):
            raise ValueError("a variant gives 'system', which only a model has")
        return self

    def worded(self, variant: Variant) -> Self:
        changes = variant.model_dump(exclude_none=True)
        if changes.keys() & {"prompt", "prompt_file"}:
            changes = {"prompt": None, "prompt_file": None} | changes
        return self.model_copy(update=changes | {"variants": {}})


class ProcessArm(PromptedArm):
    env: PlainValues = {}
    """Environment variables to add."""
    api_key_env: Variable | None = None
    """A variable that must be set, and whose value must never be stored."""
    reports_time: bool = False
    """Take the review's time from the output's `seconds`, for a replay or a remote job."""
    needs_checkout: bool | None = None
    """Whether a run is incomplete if its checkout lacks a changed file. Without it: for linters and known agents."""


class CommandArm(ProcessArm):
    command: list[Annotated[str, Field(pattern=r"^[^\x00]*$")]] = Field(min_length=1)
    """The program and its arguments. No shell reads them."""
    stdin: Literal["diff", "prompt", "nothing"] = "diff"
    """What the command reads on standard input."""
    format: Literal["auto", "rdjsonl", "lines"] = "auto"
    """With rdjsonl or lines, no output means no findings. Every format is recognised without this."""
    files: list[Annotated[str, Field(min_length=1)]] | None = None
    """Patterns such as `*.py` for what `{files}` holds. Without it: a well-known linter's own language, or all."""
    success_codes: list[int] | None = None
    """Exit codes of a finished review. Without it: 0, or 1 from a linter that reports something."""

    def _own_words(self) -> list[str]:
        return [tool_of(self.command)]


class PythonArm(ProcessArm):
    function: str = Field(pattern=r"^.+:\w+$")
    """`file.py:name`, relative to the study's folder, or `package.module:name`."""


class ServedArm(PromptedArm):
    api_key_env: Variable | None = None
    """The key's variable. A model at its maker's API falls back on OPENAI_API_KEY or ANTHROPIC_API_KEY."""
    api_key_header: str | None = Field(default=None, pattern=r"^[A-Za-z0-9-]+$")
    """The header that carries the key, if not the provider's usual one."""
    headers: PlainValues = {}
    """More request headers."""
    retries: int = Field(default=4, ge=0, le=20)
    """How often a request is sent again after an error that may pass."""
    page_characters: int = Field(default=200_000, ge=200)
    """The most diff that one request carries."""


class ModelArm(ServedArm):
    base_url: Address
    """The server's address."""
    model: Name
    """The model to ask for."""
    system: str | None = None
    """A system prompt."""
    max_tokens: int | None = Field(default=None, ge=1)
    """The most tokens in one answer, reasoning included."""
    temperature: float | None = Field(default=None, ge=0)
    """Sent only if given, because many models refuse it."""
    reasoning: Name | None = None
    """The reasoning effort."""
    extra_body: dict[str, JsonValue] = {}
    """More fields for each request."""


class OpenAIArm(ModelArm):
    base_url: Address = "https://api.openai.com/v1"


class AnthropicArm(ModelArm):
    base_url: Address = "https://api.anthropic.com"
    max_tokens: int = Field(default=16_000, ge=1)


class HttpArm(ServedArm):
    url: Address
    """Where the request is posted."""
    body: dict[str, JsonValue] = {"prompt": "{prompt}"}
    """The request, with placeholders in its strings."""
    findings_at: str = "comments"
    """The dotted path to the reply's list of findings. Empty if the reply is the list."""
    fields: dict[Literal["text", "path", "line", "end_line", "side", "severity", "published", "verifier"], str] = {}
    """The dotted path to each field within a finding, where it has an unusual name."""


class GitHubArm(DrivenArm):
    bot: Name | Annotated[list[Name], Field(min_length=1)]
    """The bot's login, or its logins."""
    api_url: Address | None = None
    """The API's address, where it does not follow from the pull request's."""
    api_key_env: Variable | None = None
    """The environment variable that holds the token."""
    silence: Literal["incomplete", "clean"] = "incomplete"
    """What it means when the bot posted nothing at the frozen commit."""

    @property
    def logins(self) -> list[str]:
        return [self.bot] if isinstance(self.bot, str) else self.bot

    def _own_words(self) -> list[str]:
        return [login.removesuffix("[bot]") for login in self.logins]


KINDS: dict[str, type[ArmSettings]] = {
    "command": CommandArm,
    "openai": OpenAIArm,
    "anthropic": AnthropicArm,
    "http": HttpArm,
    "python": PythonArm,
    "github": GitHubArm,
    "imported": ArmSettings,
}


def _of_its_kind(values: object) -> object:
    """A tagged union would put the tag into each error's path, where no such key is written."""
    if not isinstance(values, dict):
        return values
    kind = values.get("kind", "imported" if values.keys() <= ArmSettings.model_fields.keys() else "command")
    if not isinstance(kind, str) or kind not in KINDS:
        raise ValueError(f"unknown kind '{kind}'.{suggest(str(kind), KINDS)} The kinds are: {', '.join(KINDS)}.")
    return KINDS[kind].model_validate({**values, "kind": kind})


Arm = Annotated[SerializeAsAny[ArmSettings], BeforeValidator(_of_its_kind)]

VARIANT_MARK = "/"


def with_variants(arms: Mapping[str, ArmSettings]) -> dict[str, ArmSettings]:
    """Every arm, each followed by its variants."""
    expanded: dict[str, ArmSettings] = {}
    for name, arm in arms.items():
        expanded[name] = arm
        if isinstance(arm, PromptedArm):
            for label, variant in arm.variants.items():
                if (full_name := f"{name}{VARIANT_MARK}{label}") in arms:
                    raise UserError(f"study.toml: '{full_name}' is both an arm and a variant of '{name}'. Rename one.")
                expanded[full_name] = arm.worded(variant)
    return expanded
