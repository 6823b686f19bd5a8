"""Orders, coupons and payments."""
