"""How far raters and model judges agree, and their scores of whole reviews."""
