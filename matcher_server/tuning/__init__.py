"""Fits rules to a file, with no labels: column kinds, window keys, weights and patterns."""
