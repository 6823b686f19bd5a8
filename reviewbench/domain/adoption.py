"""The `[adoption]` section of study.toml: the rule that turns figures into a decision."""

from reviewbench.domain.settings import Settings


class AdoptionRule(Settings):
    pass
