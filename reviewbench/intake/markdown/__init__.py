"""Reads review comments as bots write them: Markdown and HTML, with house style around each claim."""
