"""SQLite, PostgreSQL, transactions and backups."""
