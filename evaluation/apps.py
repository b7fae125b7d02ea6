from django.apps import AppConfig
from django.db.backends.signals import connection_created

from ingest.signals import run_deleting, run_erasing, run_scrubbed


class EvaluationConfig(AppConfig):
    name = "evaluation"

    def ready(self) -> None:
        from diagnostics.stages import Stage, register
        from evaluation.actions import erasing, processing, scrubbing
        from evaluation.queries import expressions
        from tenants.queues import Queue

        register(
            Stage(
                "evaluation", lambda run, _: processing.on_run_processed(run), Queue.LIVE, edition=2
            )
        )
        connection_created.connect(expressions.teach_sqlite)
        run_deleting.connect(processing.on_run_deleting)
        run_erasing.connect(erasing.on_run_erasing)
        run_scrubbed.connect(scrubbing.on_run_scrubbed)
