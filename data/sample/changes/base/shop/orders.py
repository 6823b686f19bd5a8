"""Orders, and the store that pages through them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Order:
    id: int
    customer: str
    total_cents: int


class OrderStore:
    def __init__(self, orders):
        self._orders = sorted(orders, key=lambda order: order.id)

    def count(self):
        return len(self._orders)

    def fetch(self, offset=0, limit=None):
        """Orders by ascending id."""
        end = None if limit is None else offset + limit
        return self._orders[offset:end]
