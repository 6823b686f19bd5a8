"""Whether an arm has got worse since a study judged it, as a machine estimates it with no raters."""
