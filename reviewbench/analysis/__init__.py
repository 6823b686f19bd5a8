"""Figures, intervals, agreement and the decision."""
