"""Invented US and German business partners whose duplicates are known."""
