"""Search, duplicate check, deduplication and linking for business partners."""
