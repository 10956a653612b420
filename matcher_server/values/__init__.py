"""One module per kind of value, with its cleaner beside its comparison routine."""
