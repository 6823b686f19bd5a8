"""Coupons, and what they take off a basket."""

from dataclasses import dataclass
from datetime import date


class CouponRefused(Exception):
    pass


@dataclass(frozen=True)
class Coupon:
    code: str
    last_day: date
    percent_off: int = 0
    cents_off: int = 0
    minimum_cents: int = 0

    def __post_init__(self):
        if bool(self.percent_off) == bool(self.cents_off):
            raise ValueError("give either percent_off or cents_off")
        if not 0 <= self.percent_off <= 100 or self.cents_off < 0:
            raise ValueError("the discount is out of range")

    def discount_on(self, subtotal_cents):
        if self.percent_off:
            return subtotal_cents * self.percent_off // 100
        return self.cents_off


def apply_coupon(subtotal_cents, coupon, today):
    """The amount to pay, in cents."""
    if today > coupon.last_day:
        raise CouponRefused(f"{coupon.code} has expired")
    if subtotal_cents <= coupon.minimum_cents:
        raise CouponRefused(f"{coupon.code} needs a basket of at least {coupon.minimum_cents / 100:.2f}")
    return subtotal_cents - coupon.discount_on(subtotal_cents)
