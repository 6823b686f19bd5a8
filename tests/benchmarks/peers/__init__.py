"""Drives the general annotation tools that benchmarks compare with. Each is installed in an environment of its own."""
