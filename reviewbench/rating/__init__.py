"""What raters do: cards, matching, rubric scores, and the code that they check."""
