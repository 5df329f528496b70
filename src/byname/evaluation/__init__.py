"""Scores of a model's mentions against an answer key."""
