"""Point figures in SQL, and their intervals."""
