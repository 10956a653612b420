"""Threads, forks, memory and array helpers, which know nothing of partners."""
