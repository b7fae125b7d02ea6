from typing import Any

import django.db.models.deletion
from django.apps.registry import Apps
from django.db import migrations, models

import ingest.models.fields
import tenants.fields


def forget_values_of_deleted_runs(apps: Apps, _: object) -> None:
    problems: Any = apps.get_model("ingest", "Problem")
    runs: Any = apps.get_model("ingest", "Run")
    its_run = runs._base_manager.filter(
        tenant=models.OuterRef("tenant"), run_id=models.OuterRef("run_id")
    )
    problems._base_manager.filter(~models.Exists(its_run), kind="deviation").update(
        run_id="", cause="Its latest example was in a run that has been deleted."
    )


class Migration(migrations.Migration):
    dependencies = [
        ("ingest", "0003_estimates"),
        ("tenants", "0003_secrets"),
    ]

    operations = [
        migrations.AddField(
            model_name="command",
            name="hint",
            field=tenants.fields.EncryptedTextField(
                default="", help_text="As written, until the agent confirms it."
            ),
        ),
        migrations.AlterField(
            model_name="command",
            name="payload",
            field=ingest.models.fields.RecordField(default=dict, help_text="Scrubbed."),
        ),
        migrations.CreateModel(
            name="SensitiveScreen",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("sha256", models.CharField(max_length=64)),
                ("step_index", models.IntegerField()),
                (
                    "run",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="ingest.run",
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="tenants.tenant",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        models.F("run"),
                        models.F("sha256"),
                        models.F("step_index"),
                        models.F("tenant"),
                        name="one_screen",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="TypedValue",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("text", tenants.fields.EncryptedTextField()),
                (
                    "run",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="ingest.run",
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="tenants.tenant",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["run"], name="typed_values_of_run")],
            },
        ),
        migrations.RunPython(forget_values_of_deleted_runs, elidable=True),
    ]
