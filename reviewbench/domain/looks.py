"""The `[looks]` section of study.toml: when a study may stop early."""

from reviewbench.domain.settings import Settings


class Looks(Settings):
    pass
