from django.apps import AppConfig

from ingest.signals import run_deleting


class DiagnosticsConfig(AppConfig):
    name = "diagnostics"

    def ready(self) -> None:
        from diagnostics.actions import handover

        run_deleting.connect(handover.drop)
