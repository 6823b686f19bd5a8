"""Hands attempts to workers within the spending cap, and takes in what they return."""
