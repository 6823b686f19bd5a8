"""What the card gateway's client raises.

The gateway makes at most one charge for each idempotency key. Sent a key that it has seen, it returns the first receipt.
"""


class CardDeclined(Exception):
    """The bank refused. No money moved."""


class GatewayTimeout(Exception):
    """No answer came. The charge may or may not have been made."""
