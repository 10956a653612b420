"""Cleaners and phonetic codes: pure functions of a string and the word lists."""
