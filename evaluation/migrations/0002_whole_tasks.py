from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.models.functions import Length


def restore_tasks(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    """A frozen step held 1,000 characters of its task. Its run, if still there, has all."""
    steps = apps.get_model("evaluation", "FrozenStep")._base_manager.using(editor.connection.alias)
    runs = apps.get_model("ingest", "Run")._base_manager.using(editor.connection.alias)
    cut = steps.alias(length=Length("task")).filter(length=1000)
    for pk, run_uid, start in list(cut.values_list("pk", "run_uid", "task")):
        whole = runs.filter(uid=run_uid).values_list("task", flat=True).first()
        if whole and whole.startswith(start):
            steps.filter(pk=pk).update(task=whole)


class Migration(migrations.Migration):
    dependencies = [
        ("evaluation", "0001_initial"),
        ("ingest", "0006_whole_tasks"),
    ]

    operations = [
        migrations.AlterField(
            model_name="frozenstep",
            name="task",
            field=models.TextField(),
        ),
        migrations.RunPython(restore_tasks, migrations.RunPython.noop, elidable=True),
    ]
