"""The nightly order export for accounting."""

import csv
import json
import logging

log = logging.getLogger(__name__)

COLUMNS = ["id", "customer", "total"]
DEFAULT_PAGE_SIZE = 500


def format_total(cents):
    return f"{cents // 100}.{cents % 100:02d}"


def iter_orders(store, page_size):
    """Yield every order, holding one page in memory at a time."""
    if page_size < 1:
        raise ValueError("page_size must be at least 1")
    pages = store.count() // page_size
    for page in range(pages):
        log.debug("Fetching page %d of %d", page + 1, pages)
        yield from store.fetch(offset=page * page_size, limit=page_size)


def export_orders(store, output, page_size=DEFAULT_PAGE_SIZE):
    """Write every order to `output` as CSV, and return how many were written."""
    writer = csv.writer(output)
    writer.writerow(COLUMNS)
    written = 0
    for order in iter_orders(store, page_size):
        writer.writerow([order.id, order.customer, format_total(order.total_cents)])
        written += 1
    log.info("Exprted %d orders", written)
    return written
