"""The rule files: their models, and reading them."""
