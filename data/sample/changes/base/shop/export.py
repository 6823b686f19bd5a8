"""The nightly order export for accounting."""

import csv
import logging

log = logging.getLogger(__name__)

COLUMNS = ["id", "customer", "total"]


def format_total(cents):
    return f"{cents // 100}.{cents % 100:02d}"


def export_orders(store, output):
    """Write every order to `output` as CSV, and return how many were written."""
    writer = csv.writer(output)
    writer.writerow(COLUMNS)
    orders = store.fetch()
    for order in orders:
        writer.writerow([order.id, order.customer, format_total(order.total_cents)])
    log.info("Exported %d orders", len(orders))
    return len(orders)
