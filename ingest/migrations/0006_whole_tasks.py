from itertools import islice

from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.models import Count, F
from django.db.models.functions import Length

from ingest.queries.runs import task_key
from trajectory.records.values import as_dict, as_text, dig


def restore_what_was_cut(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    """A summary held 1,000 characters of the task and 200 tags. The session's record has all."""
    runs, sessions, tags = (
        apps.get_model("ingest", name)._base_manager.using(editor.connection.alias)
        for name in ("Run", "Session", "RunTag")
    )
    sized = runs.alias(id_length=Length("task_id"), task_length=Length("task"))
    sized.filter(id_length__range=(1, 200)).update(task_key=F("task_id"))
    sized.filter(task_id="", task_length__range=(1, 200)).update(task_key=F("task"))
    long = sized.exclude(id_length__lte=200, task_length__lte=200).values_list("pk", flat=True)
    full = tags.values("run").annotate(count=Count("pk")).filter(count__gte=200)
    for pk in {*long, *full.values_list("run", flat=True)}:
        run = runs.get(pk=pk)
        record = (
            sessions.filter(run=pk, number=run.session).values_list("record", flat=True).first()
        )
        sent = as_dict(dig(record, "tags"))
        whole = as_text(
            dig(record, "task_spec", "instruction") or sent.get("task") or sent.get("plan_name")
        )
        task = whole if whole.startswith(run.task) else run.task
        later = {key[:200]: str(value)[:1000] for key, value in islice(sent.items(), 200, 5000)}
        runs.filter(pk=pk).update(
            task=task, task_key=task_key(run.task_id, task), tags=run.tags | later
        )
        rows = [
            tags.model(tenant_id=run.tenant_id, run_id=pk, key=key, value=value[:400])
            for key, value in later.items()
        ]
        tags.bulk_create(rows, ignore_conflicts=True)


class Migration(migrations.Migration):
    dependencies = [
        ("ingest", "0005_run_deleting"),
        ("tenants", "0003_secrets"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="run",
            name="runs_by_task_text",
        ),
        migrations.AddField(
            model_name="run",
            name="is_replay",
            field=models.BooleanField(db_default=False),
        ),
        migrations.AddField(
            model_name="run",
            name="task_key",
            field=models.CharField(db_default="", help_text="See `queries.runs`.", max_length=200),
        ),
        migrations.AlterField(
            model_name="run",
            name="task",
            field=models.TextField(db_default=""),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["tenant", "task_key", "id"], name="runs_by_task_key"),
        ),
        migrations.RunPython(restore_what_was_cut, migrations.RunPython.noop, elidable=True),
    ]
