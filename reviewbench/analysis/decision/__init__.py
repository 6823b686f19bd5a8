"""The adoption rule, applied: adopt, reject or inconclusive."""
