"""Builds the sample study from data/sample, through the same steps as a real one."""
