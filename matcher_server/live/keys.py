"""The former place of `store.keys`."""

from matcher_server.store.keys import NO_KEY_IN_FORMAT_1, check_keys, with_sources

__all__ = ["NO_KEY_IN_FORMAT_1", "check_keys", "with_sources"]
