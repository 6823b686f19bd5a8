"""The report in words and tables, once, for the terminal, the HTML file and the app to draw."""
