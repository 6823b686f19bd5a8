"""The sanitized export and the private one."""
