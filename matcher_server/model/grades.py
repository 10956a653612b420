"""Grades: how well one field of two records agrees. Code uses the numbers; rules and replies the letters."""

LETTERS = "ABCDEF?-"
A, B, C, D, E, F, ONE_BLANK, BOTH_BLANK = range(len(LETTERS))

AGREEING = (A, B, C)
"""The grades at which two values are taken for one, so that its rarity counts."""
