"""What linters and compilers print when they have no SARIF."""
