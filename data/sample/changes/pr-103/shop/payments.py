"""Takes payment for an order."""

import logging
import time
import uuid

from shop.gateway import CardDeclined, GatewayTimeout

log = logging.getLogger(__name__)

MAX_ATTEMPTS = 3
BACKOFF_SECONDS = 0.2


class PaymentFailed(Exception):
    pass


def build_request(order, card_token):
    return {
        "amount": order.total_cents,
        "card": card_token,
        "description": f"Order {order.id}",
        "idempotency_key": str(uuid.uuid4()),
    }


def charge_order(gateway, order, card_token, sleep=time.sleep):
    """Charge the order's total, and return the gateway's receipt."""
    for attempt in range(1, MAX_ATTEMPTS + 1):
        try:
            return gateway.charge(build_request(order, card_token))
        except CardDeclined as error:
            raise PaymentFailed(f"order {order.id}: card declined") from error
        except GatewayTimeout:
            log.warning("Gateway timed out on order %s (attempt %d)", order.id, attempt)
            sleep(BACKOFF_SECONDS * 2 ** (attempt - 1))
    raise PaymentFailed(f"order {order.id}: no answer after {MAX_ATTEMPTS} attempts")
