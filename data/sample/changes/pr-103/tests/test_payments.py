from unittest.mock import Mock

from shop.gateway import GatewayTimeout
from shop.orders import Order
from shop.payments import charge_order


def test_a_timeout_is_retried():
    gateway = Mock()
    gateway.charge.side_effect = [GatewayTimeout(), "receipt-1"]

    receipt = charge_order(gateway, Order(7, "customer-1", 1250), "tok_test", sleep=Mock())

    assert receipt == "receipt-1"
    assert gateway.charge.call_count == 2
