"""All that hides an arm from a rater, in one place to audit."""
