"""The matcher proper: comparison routines, grades, patterns and weights."""
