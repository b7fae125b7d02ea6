from django.apps import AppConfig


class AugurConfig(AppConfig):
    name = "augur"

    def ready(self) -> None:
        from augur import checks, connections  # noqa: F401
