"""Quick scores with no raters. Nobody has checked them, so they are always labelled unadjudicated."""
