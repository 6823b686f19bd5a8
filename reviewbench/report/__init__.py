"""The report in words, tables and charts, for the terminal, HTML and the app."""
