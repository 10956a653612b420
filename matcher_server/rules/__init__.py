"""The rule files: their models, and reading, checking and writing them."""
