"""Words and figures as people read them, in a message, a terminal or Markdown."""
