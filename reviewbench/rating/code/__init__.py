"""The code that a rater checks a claim against."""
