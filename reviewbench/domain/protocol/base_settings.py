"""The base of every section of study.toml."""

from pydantic import BaseModel, ConfigDict, model_validator

from reviewbench.support.errors import suggest


class UnknownKey(ValueError):
    def __init__(self, key: str, known: list[str]) -> None:
        advice = suggest(key, known) or f" The keys here are: {', '.join(known)}."
        super().__init__(f"unknown key '{key}'.{advice}")
        self.key = key


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, values: object) -> object:
        if isinstance(values, dict):
            for key in values:
                if key not in cls.model_fields:
                    raise UnknownKey(key, list(cls.model_fields))
        return values
