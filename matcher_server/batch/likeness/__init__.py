"""Matches organisations by how alike their names are, where a list has little else that agrees."""
