import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import ingest.models.fields
import tenants.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("ingest", "0001_initial"),
        ("tenants", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="EvalVersion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "uid",
                    models.CharField(default=tenants.models.opaque_id, max_length=16, unique=True),
                ),
                ("name", models.CharField(max_length=100)),
                ("description", models.TextField(default="")),
                ("author", models.CharField(max_length=300)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("step_count", models.IntegerField(default=0)),
                ("task_count", models.IntegerField(default=0)),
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
        ),
        migrations.CreateModel(
            name="FrozenStep",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("run_uid", models.CharField(db_index=True, max_length=16)),
                ("session", models.IntegerField()),
                ("step_index", models.IntegerField()),
                (
                    "uid",
                    models.CharField(default=tenants.models.opaque_id, max_length=16, unique=True),
                ),
                ("run_id", models.TextField()),
                ("task_id", models.CharField(max_length=512)),
                ("task", models.CharField(max_length=1000)),
                (
                    "source",
                    models.CharField(
                        choices=[("agent", "Agent"), ("step", "Step"), ("issue", "Issue")],
                        max_length=8,
                    ),
                ),
                ("reason", models.TextField()),
                (
                    "body",
                    ingest.models.fields.RecordField(
                        help_text="The step. Empty if it was marked and never recorded."
                    ),
                ),
                ("prior_steps", ingest.models.fields.RecordField()),
                (
                    "tenant",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="tenants.tenant",
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="evaluation.evalversion",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="FrozenImage",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("run_uid", models.CharField(db_index=True, max_length=16)),
                ("session", models.IntegerField()),
                ("step_index", models.IntegerField()),
                ("kind", models.CharField(max_length=8)),
                (
                    "blob",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="ingest.blob",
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
                (
                    "step",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="evaluation.frozenstep",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Preference",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "uid",
                    models.CharField(default=tenants.models.opaque_id, max_length=16, unique=True),
                ),
                ("tie", models.BooleanField()),
                (
                    "record",
                    ingest.models.fields.RecordField(help_text="The `trajectory_preference`."),
                ),
                (
                    "preferred",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="ingest.run",
                    ),
                ),
                (
                    "rejected",
                    models.ForeignKey(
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
        ),
        migrations.CreateModel(
            name="RewardFormula",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                ("weights", ingest.models.fields.RecordField()),
                ("discount", models.FloatField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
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
        ),
        migrations.CreateModel(
            name="RunFacts",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("verifier_passed", models.BooleanField(null=True)),
                ("repair_attempts", models.IntegerField(default=0)),
                ("timed_steps", models.IntegerField(default=0)),
                ("planner_ms", models.FloatField(default=0)),
                ("grounding_ms", models.FloatField(default=0)),
                ("dispatch_ms", models.FloatField(default=0)),
                ("verifier_ms", models.FloatField(default=0)),
                ("recovery_ms", models.FloatField(default=0)),
                ("other_ms", models.FloatField(default=0)),
                ("prompt_hash", models.CharField(default="", max_length=200)),
                ("code_git_sha", models.CharField(default="", max_length=200)),
                ("tool_descriptions_hash", models.CharField(default="", max_length=200)),
                ("grounder", models.CharField(default="", max_length=200)),
                ("environment", models.CharField(default="", max_length=200)),
                (
                    "run",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="facts",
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
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Candidate",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "uid",
                    models.CharField(default=tenants.models.opaque_id, max_length=16, unique=True),
                ),
                ("step_index", models.IntegerField()),
                (
                    "source",
                    models.CharField(
                        choices=[("agent", "Agent"), ("step", "Step"), ("issue", "Issue")],
                        max_length=8,
                    ),
                ),
                ("reason", models.TextField(default="")),
                ("cluster_id", models.CharField(default="", max_length=200)),
                ("author", models.CharField(default="", max_length=300)),
                ("tagged_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("demoted", models.BooleanField(default=False)),
                (
                    "mark_version",
                    models.BigIntegerField(default=0, help_text="Of the agent's latest mark read."),
                ),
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
                "indexes": [
                    models.Index(fields=["tenant", "demoted", "-id"], name="candidates_latest")
                ],
                "constraints": [
                    models.UniqueConstraint(
                        models.F("run"),
                        models.F("step_index"),
                        models.F("tenant"),
                        name="one_candidate",
                    )
                ],
            },
        ),
        migrations.AddConstraint(
            model_name="evalversion",
            constraint=models.UniqueConstraint(
                models.F("tenant"), models.F("name"), name="one_eval_version"
            ),
        ),
        migrations.AddIndex(
            model_name="preference",
            index=models.Index(fields=["tenant", "-id"], name="preferences_latest"),
        ),
        migrations.AddConstraint(
            model_name="rewardformula",
            constraint=models.UniqueConstraint(
                models.F("tenant"), models.F("name"), name="one_formula"
            ),
        ),
    ]
