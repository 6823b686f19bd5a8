import sys
from datetime import date

sys.path.insert(0, ".")
from shop.coupons import Coupon, CouponRefused, apply_coupon

day, faults = date(2026, 5, 1), []
if (due := apply_coupon(300, Coupon("FIVE", day, cents_off=500), day)) < 0:
    faults.append(f"the amount to pay is {due}")
try:
    apply_coupon(2000, Coupon("TWENTY", day, cents_off=500, minimum_cents=2000), day)
except CouponRefused:
    faults.append("a basket at the minimum is refused")
assert not faults, f"reproduced: {' and '.join(faults)}"
