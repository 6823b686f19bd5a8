"""Coupons, and what they take off a basket."""

from dataclasses import dataclass
from datetime import date


class CouponRefused(Exception):
    pass


@dataclass(frozen=True)
class Coupon:
    code: str
    last_day: date
    percent_off: int


def apply_coupon(subtotal_cents, coupon, today):
    """The amount to pay, in cents."""
    if today > coupon.last_day:
        raise CouponRefused(f"{coupon.code} has expired")
    return subtotal_cents - subtotal_cents * coupon.percent_off // 100
