"""New rows for the tables that several packages write to."""
