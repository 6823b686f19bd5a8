"""Why a run did not complete."""

from enum import StrEnum


class Cause(StrEnum):
    """The reviewer's own failures. A declared exclusion rule may name them."""

    RATE_LIMIT = "rate_limit"
    SERVER_ERROR = "server_error"
    CONNECTION = "connection"
    REJECTED = "rejected"
    CRASHED = "crashed"
    CUT_OFF = "cut_off"
    REFUSED = "refused"
    UNPARSEABLE = "unparseable"
    TIMEOUT = "timeout"
    TOO_LARGE = "too_large"
    NOT_REVIEWED = "not_reviewed"
    TREATMENT = "treatment"


class Stop(StrEnum):
    """What is not the reviewer's failure. Each stops the runner, and is the code of a built-in exclusion rule."""

    WRONG_KEY = "wrong_key"
    EMPTY_ACCOUNT = "empty_account"
    SPENDING_CAP = "spending_cap"
    INTERRUPTED = "interrupted"
    SETUP = "setup"


class Failure(Exception):
    def __init__(
        self, cause: Cause | Stop, message: str, *, output: str | None = None, absent: bool = False, slip: bool = False
    ) -> None:
        super().__init__(message)
        self.cause = cause
        self.output = output
        """What the reviewer sent, if anything."""
        self.absent = absent
        """Nothing answers at that address."""
        self.slip = slip or absent
        """In an arm that has never answered, it points to a slip in the protocol."""

    def as_stop(self) -> str:
        return f"Stopped ({self.cause.replace('_', ' ')}): {str(self).rstrip('.')}."

    def describe(self) -> str:
        return f"{self.cause}: {self}"
