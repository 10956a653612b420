"""Window keys: which records are worth comparing."""
