from matcher_server.plugins import ExitSettings, Hit, hookimpl


class Settings(ExitSettings):
    column: str
    value: str


@hookimpl
def after_matcher_call(hits: list[Hit], settings: Settings) -> list[Hit]:
    return [hit for hit in hits if hit.record.get(settings.column) != settings.value]
