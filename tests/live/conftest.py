from tests.store.databases import location, postgres  # noqa: F401
