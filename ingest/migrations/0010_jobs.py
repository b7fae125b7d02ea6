from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.models import F

import ingest.models.fields
from ingest.queries.runs import tagged_id
from trajectory.records import conventions


def place_stored_runs(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    """Fills what a summary holds. The totals follow, since the runs are marked stale."""
    runs, sessions, tags = (
        apps.get_model("ingest", name)._base_manager.using(editor.connection.alias)
        for name in ("Run", "Session", "RunTag")
    )
    for key in (conventions.USER_TAG, conventions.CONVERSATION_TAG):
        for pk in list(tags.filter(key=key).values_list("run", flat=True)):
            run = runs.filter(pk=pk)
            named = tagged_id(run.values_list("tags", flat=True).get(), key)
            run.update(job_stale=True, **{key: named})
    children = runs.exclude(parent_run_id="")
    children.update(job_stale=True)
    children.filter(branch_point=0, is_replay=False).update(is_part=True)
    branches = children.filter(branch_point__gt=0, is_replay=False)
    records = sessions.filter(run__in=branches, number=F("run__session"))
    subagents = [
        pk
        for pk, record in records.values_list("run", "record").iterator(200)
        if conventions.subagent_of(record)
    ]
    for pk in subagents:
        runs.filter(pk=pk).update(is_part=True)


class Migration(migrations.Migration):
    dependencies = [
        ("ingest", "0009_scores"),
        ("tenants", "0005_read_screens"),
    ]

    operations = [
        migrations.AddField(
            model_name="run",
            name="added_tags",
            field=ingest.models.fields.RecordField(
                help_text="Given after it was sent. They win over its own.", null=True
            ),
        ),
        migrations.AddField(
            model_name="run",
            name="conversation_id",
            field=models.CharField(db_default="", max_length=200),
        ),
        migrations.AddField(
            model_name="run",
            name="in_job",
            field=models.BooleanField(
                db_default=False, help_text="An ancestor's result covers it."
            ),
        ),
        migrations.AddField(
            model_name="run",
            name="is_later_turn",
            field=models.BooleanField(db_default=False, help_text="Of its conversation."),
        ),
        migrations.AddField(
            model_name="run",
            name="is_part",
            field=models.BooleanField(
                db_default=False, help_text="Of its parent's job: no branch."
            ),
        ),
        migrations.AddField(
            model_name="run",
            name="job_cost_estimated",
            field=models.BooleanField(db_default=False),
        ),
        migrations.AddField(
            model_name="run",
            name="job_cost_usd",
            field=models.FloatField(null=True),
        ),
        migrations.AddField(
            model_name="run",
            name="net_cost_usd",
            field=models.FloatField(null=True),
        ),
        migrations.AddField(
            model_name="run",
            name="net_tokens_in",
            field=models.BigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="run",
            name="net_tokens_out",
            field=models.BigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="run",
            name="job_parts",
            field=models.IntegerField(db_default=0),
        ),
        migrations.AddField(
            model_name="run",
            name="job_stale",
            field=models.BooleanField(db_default=False),
        ),
        migrations.AddField(
            model_name="run",
            name="job_step_count",
            field=models.BigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="run",
            name="job_tokens_in",
            field=models.BigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="run",
            name="job_tokens_out",
            field=models.BigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="run",
            name="top_run_id",
            field=models.TextField(db_default="", help_text="Its furthest ancestor, sent or not."),
        ),
        migrations.AddField(
            model_name="run",
            name="user_id",
            field=models.CharField(db_default="", max_length=200),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["tenant", "top_run_id", "id"], name="runs_by_top"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(("job_stale", True)), fields=["tenant", "id"], name="jobs_stale"
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["tenant", "user_id"], name="runs_by_user_id"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                fields=["tenant", "conversation_id"], name="runs_by_conversation_id"
            ),
        ),
        migrations.RunPython(place_stored_runs, migrations.RunPython.noop, elidable=True),
    ]
