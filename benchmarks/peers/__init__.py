"""The systems that the product is measured against, each set up as a skilled user would."""
