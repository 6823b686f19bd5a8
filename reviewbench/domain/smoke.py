"""The `[smoke]` section of study.toml: quick scores that need no raters."""

from reviewbench.domain.settings import Settings


class SmokeSettings(Settings):
    pass
