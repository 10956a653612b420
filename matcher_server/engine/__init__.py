"""Compiles the rules, and runs the pipeline for one query or for all pairs."""
