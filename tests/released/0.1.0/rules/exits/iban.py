from matcher_server.plugins import Cleaner, hookimpl


@hookimpl
def register_cleaners() -> dict[str, Cleaner]:
    return {"iban": lambda text: text.lower().replace(" ", "").removeprefix("iban")}
