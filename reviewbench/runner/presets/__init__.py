"""Arms for the common reviewers, written into study.toml by one command."""
