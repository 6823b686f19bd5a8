"""Takes payment for an order."""

import logging
import uuid

from shop.gateway import CardDeclined

log = logging.getLogger(__name__)


class PaymentFailed(Exception):
    pass


def charge_order(gateway, order, card_token):
    """Charge the order's total, and return the gateway's receipt."""
    request = {
        "amount": order.total_cents,
        "card": card_token,
        "description": f"Order {order.id}",
        "idempotency_key": str(uuid.uuid4()),
    }
    try:
        return gateway.charge(request)
    except CardDeclined as error:
        raise PaymentFailed(f"order {order.id}: card declined") from error
