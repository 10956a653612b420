"""The steward's workbench: a page to search, see why, review suspects and try a rule change."""
