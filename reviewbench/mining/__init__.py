"""Proposes known defects from the fixes in a repository's history, for a lead to confirm."""
