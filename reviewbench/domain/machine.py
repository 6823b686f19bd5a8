"""The `[machine]` section of study.toml: what a model may help with."""

from reviewbench.domain.settings import Settings


class MachineSettings(Settings):
    pass
