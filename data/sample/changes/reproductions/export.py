import io
import sys

sys.path.insert(0, ".")
from shop.export import export_orders
from shop.orders import Order, OrderStore

store = OrderStore(Order(number, "customer-1", 100) for number in range(501))
written = export_orders(store, io.StringIO())
assert written == 501, f"reproduced: {written} of 501 orders were exported"
