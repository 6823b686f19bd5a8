"""What the pages of results share."""
