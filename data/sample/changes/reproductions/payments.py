import sys
from unittest.mock import Mock

sys.path.insert(0, ".")
from shop.gateway import GatewayTimeout
from shop.orders import Order
from shop.payments import charge_order

gateway = Mock()
gateway.charge.side_effect = [GatewayTimeout(), "receipt-1"]
charge_order(gateway, Order(7, "customer-1", 1250), "tok_test", sleep=Mock())
keys = {call.args[0]["idempotency_key"] for call in gateway.charge.call_args_list}
assert len(keys) == 1, f"reproduced: one order was sent under {len(keys)} idempotency keys"
