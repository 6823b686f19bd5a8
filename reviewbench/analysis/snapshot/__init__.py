"""The study at one moment, as plain records."""
