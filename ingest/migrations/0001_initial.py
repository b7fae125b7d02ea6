import django.db.models.deletion
import django.db.models.functions.text
import django.utils.timezone
from django.db import migrations, models

import ingest.models.fields
import tenants.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("tenants", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Blob",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("sha256", models.CharField(max_length=64)),
                ("nonce", models.CharField(max_length=8)),
                ("size", models.IntegerField()),
                ("media_type", models.CharField(max_length=16)),
                ("width", models.IntegerField()),
                ("height", models.IntegerField()),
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
            name="Problem",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("fingerprint", models.CharField(max_length=32)),
                (
                    "kind",
                    models.CharField(
                        choices=[("refusal", "Refusal"), ("deviation", "Deviation")], max_length=16
                    ),
                ),
                ("code", models.CharField(max_length=64)),
                ("status", models.IntegerField(null=True)),
                ("record", models.CharField(max_length=64)),
                ("path", models.CharField(max_length=300)),
                ("client", models.CharField(max_length=300)),
                ("run_id", models.CharField(max_length=600)),
                ("cause", models.CharField(max_length=600)),
                ("fix", models.CharField(max_length=600)),
                ("count", models.BigIntegerField()),
                ("first_seen_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("last_seen_at", models.DateTimeField(default=django.utils.timezone.now)),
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
            name="Run",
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
                ("run_id", models.TextField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("last_seen_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("version", models.BigIntegerField(db_default=1)),
                (
                    "session",
                    models.IntegerField(
                        db_default=1, help_text="The number of the newest session."
                    ),
                ),
                (
                    "active",
                    models.BooleanField(db_default=True, help_text="Not yet noticed to be silent."),
                ),
                (
                    "last_upload",
                    models.CharField(db_default="", help_text="A zip's SHA-256.", max_length=64),
                ),
                (
                    "has_sensitive",
                    models.BooleanField(db_default=False, help_text="One of its steps is."),
                ),
                ("pending", models.BooleanField(db_default=True)),
                ("leased_until", models.DateTimeField(null=True)),
                (
                    "queued_at",
                    models.DateTimeField(
                        default=django.utils.timezone.now, help_text="When it last had its turn."
                    ),
                ),
                ("summarised_version", models.BigIntegerField(db_default=0)),
                ("checked_version", models.BigIntegerField(db_default=0)),
                (
                    "subtotal",
                    ingest.models.fields.RecordField(
                        help_text="The `Totals` of a long live run's earlier steps.", null=True
                    ),
                ),
                ("reported_status", models.CharField(db_default="running", max_length=32)),
                ("outcome", models.CharField(db_default="", max_length=32)),
                ("success", models.BooleanField(null=True)),
                ("success_source", models.CharField(db_default="", max_length=16)),
                ("client_name", models.CharField(db_default="", max_length=200)),
                ("client_version", models.CharField(db_default="", max_length=200)),
                ("capture_mode", models.CharField(db_default="", max_length=32)),
                ("task", models.CharField(db_default="", max_length=1000)),
                ("task_id", models.CharField(db_default="", max_length=512)),
                ("task_class", models.CharField(db_default="", max_length=200)),
                ("model", models.CharField(db_default="", max_length=200)),
                ("provider", models.CharField(db_default="", max_length=200)),
                ("prompt", models.CharField(db_default="", max_length=200)),
                ("group_id", models.CharField(db_default="", max_length=512)),
                ("parent_run_id", models.TextField(db_default="")),
                ("branch_point", models.IntegerField(db_default=0)),
                ("is_orchestrator", models.BooleanField(db_default=False)),
                ("step_count", models.IntegerField(db_default=0)),
                ("iteration_count", models.IntegerField(db_default=0)),
                ("planned_steps", models.IntegerField(null=True)),
                ("duration_ms", models.BigIntegerField(null=True)),
                ("cost_usd", models.FloatField(null=True)),
                ("costs", ingest.models.fields.RecordField(default=dict)),
                ("tags", ingest.models.fields.RecordField(default=dict)),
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
            name="Record",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("session", models.IntegerField()),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("decision_event", "Event"),
                            ("reasoning_trace", "Reasoning"),
                            ("outcome_record", "Outcome"),
                            ("side_effect", "Side Effect"),
                            ("eval_candidate", "Eval Candidate"),
                            ("judge_decision", "Judge Decision"),
                            ("modelio", "Model Call"),
                            ("manifest", "Manifest"),
                            ("log", "Log"),
                            ("file", "File"),
                        ],
                        max_length=16,
                    ),
                ),
                ("path", models.CharField(max_length=300)),
                ("key", models.CharField(default="", max_length=32)),
                ("step_index", models.IntegerField(null=True)),
                ("body", ingest.models.fields.RecordField()),
                ("version", models.BigIntegerField()),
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
                    "run",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="ingest.run",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Note",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("step_index", models.IntegerField(null=True)),
                ("text", models.TextField()),
                ("author", models.CharField(max_length=300)),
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
                (
                    "run",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="ingest.run",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="InlineImage",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("session", models.IntegerField()),
                ("step_index", models.IntegerField(null=True)),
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
                    "run",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="ingest.run",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Command",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("uid", models.CharField(default=tenants.models.opaque_id, max_length=16)),
                ("session", models.IntegerField()),
                (
                    "number",
                    models.IntegerField(help_text="Counts from 1 within the run. A poll's cursor."),
                ),
                (
                    "type",
                    models.CharField(
                        choices=[
                            ("pause", "Pause"),
                            ("resume", "Resume"),
                            ("kill", "Kill"),
                            ("inject_hint", "Inject Hint"),
                            ("override_action", "Override Action"),
                        ],
                        max_length=16,
                    ),
                ),
                ("payload", ingest.models.fields.RecordField(default=dict)),
                ("operator", models.CharField(max_length=300)),
                (
                    "issued_at",
                    models.DateTimeField(db_index=True, default=django.utils.timezone.now),
                ),
                ("delivered_at", models.DateTimeField(null=True)),
                ("confirmed_at", models.DateTimeField(null=True)),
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
                    "run",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="ingest.run",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Client",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("client_id", models.CharField(max_length=200)),
                ("name", models.CharField(default="", max_length=200)),
                ("version", models.CharField(default="", max_length=200)),
                ("capture_mode", models.CharField(default="", max_length=32)),
                ("last_event", models.CharField(default="", max_length=200)),
                ("session", models.IntegerField(null=True)),
                ("last_seen_at", models.DateTimeField(default=django.utils.timezone.now)),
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
                    "run",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="ingest.run",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="RunSize",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "version",
                    models.BigIntegerField(help_text="The run's version when it was measured."),
                ),
                ("record_bytes", models.BigIntegerField()),
                (
                    "run",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="measured",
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
            name="RunTag",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=200)),
                ("value", models.CharField(max_length=400)),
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
        ),
        migrations.CreateModel(
            name="Screenshot",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("session", models.IntegerField()),
                ("index", models.IntegerField()),
                ("kind", models.CharField(max_length=8)),
                ("version", models.BigIntegerField()),
                (
                    "blob",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="ingest.blob",
                    ),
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
        ),
        migrations.CreateModel(
            name="Session",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.IntegerField()),
                ("client_id", models.CharField(db_default="", default="", max_length=200)),
                ("debug_session_id", models.CharField(db_default="", default="", max_length=200)),
                ("heartbeat", ingest.models.fields.RecordField(default=dict)),
                (
                    "record",
                    ingest.models.fields.RecordField(
                        default=dict, help_text="The `session` of its latest trace."
                    ),
                ),
                ("live_costs", ingest.models.fields.RecordField(default=dict)),
                ("closed", models.BooleanField(db_default=False, default=False)),
                ("uploaded", models.BooleanField(db_default=False, default=False)),
                (
                    "polled_at",
                    models.DateTimeField(help_text="When it last asked for commands.", null=True),
                ),
                ("record_version", models.BigIntegerField(db_default=0, default=0)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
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
                "ordering": ["number"],
            },
        ),
        migrations.CreateModel(
            name="Step",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("session", models.IntegerField()),
                ("index", models.IntegerField()),
                (
                    "key",
                    models.CharField(
                        help_text="The start of the SHA-256 of its step_id.", max_length=32
                    ),
                ),
                ("body", ingest.models.fields.RecordField()),
                (
                    "version",
                    models.BigIntegerField(help_text="The run's version when this was written."),
                ),
                ("from_trace", models.BooleanField()),
                ("progress", models.BigIntegerField()),
                ("detail", models.BigIntegerField()),
                ("iterations", models.IntegerField()),
                ("started", models.BigIntegerField()),
                ("sensitive", models.BooleanField(db_default=False)),
                ("status", models.CharField(max_length=32)),
                ("failed", models.BooleanField()),
                ("intent", models.CharField(max_length=200)),
                ("model", models.CharField(max_length=200)),
                ("cost_usd", models.FloatField(null=True)),
                ("model_usd", models.FloatField(null=True)),
                ("tokens_in", models.FloatField(null=True)),
                ("tokens_out", models.FloatField(null=True)),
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
        ),
        migrations.CreateModel(
            name="Verdict",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("session", models.IntegerField()),
                ("step_index", models.IntegerField(null=True)),
                (
                    "source",
                    models.CharField(
                        choices=[
                            ("person", "Person"),
                            ("verifier", "Verifier"),
                            ("judge", "Judge"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("passed", "Passed"),
                            ("failed", "Failed"),
                            ("recoverable", "Recoverable"),
                            ("skipped", "Skipped"),
                            ("unknown", "Unknown"),
                        ],
                        max_length=16,
                    ),
                ),
                ("reason", models.TextField(default="")),
                ("score", models.FloatField(null=True)),
                ("author", models.CharField(max_length=300)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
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
        ),
        migrations.AddConstraint(
            model_name="blob",
            constraint=models.UniqueConstraint(
                models.F("tenant"), models.F("sha256"), name="one_blob"
            ),
        ),
        migrations.AddConstraint(
            model_name="problem",
            constraint=models.UniqueConstraint(
                models.F("tenant"), models.F("fingerprint"), name="one_problem"
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["tenant", "-id"], name="runs_newest_first"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["tenant", "created_at"], name="runs_by_age"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["tenant", "parent_run_id", "id"], name="runs_by_parent"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["tenant", "group_id"], name="runs_by_group"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["tenant", "task_id"], name="runs_by_task"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(("pending", True)), fields=["tenant", "id"], name="runs_pending"
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(("active", True)), fields=["tenant", "id"], name="runs_active"
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                models.F("tenant"),
                django.db.models.functions.text.Left("task", 200),
                name="runs_by_task_text",
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                fields=["tenant", "reported_status"], name="runs_by_reported_status"
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["tenant", "outcome"], name="runs_by_outcome"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["tenant", "success_source"], name="runs_by_success_source"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["tenant", "client_name"], name="runs_by_client_name"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["tenant", "client_version"], name="runs_by_client_version"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["tenant", "model"], name="runs_by_model"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["tenant", "provider"], name="runs_by_provider"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["tenant", "prompt"], name="runs_by_prompt"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["tenant", "task_class"], name="runs_by_task_class"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["tenant", "cost_usd"], name="runs_by_cost_usd"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["tenant", "step_count"], name="runs_by_step_count"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["tenant", "duration_ms"], name="runs_by_duration_ms"),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.UniqueConstraint(
                models.F("tenant"), models.F("run_id"), name="one_run"
            ),
        ),
        migrations.AddIndex(
            model_name="record",
            index=models.Index(fields=["run", "path", "id"], name="records_by_path"),
        ),
        migrations.AddIndex(
            model_name="record",
            index=models.Index(fields=["run", "kind", "step_index"], name="records_by_step"),
        ),
        migrations.AddIndex(
            model_name="record",
            index=models.Index(fields=["run", "version"], name="records_by_version"),
        ),
        migrations.AddIndex(
            model_name="note",
            index=models.Index(fields=["run", "id"], name="notes_of_run"),
        ),
        migrations.AddIndex(
            model_name="inlineimage",
            index=models.Index(fields=["run", "blob"], name="inline_images_of_run"),
        ),
        migrations.AddConstraint(
            model_name="command",
            constraint=models.UniqueConstraint(
                models.F("run"), models.F("number"), models.F("tenant"), name="one_command"
            ),
        ),
        migrations.AddIndex(
            model_name="client",
            index=models.Index(fields=["tenant", "last_seen_at"], name="clients_by_age"),
        ),
        migrations.AddConstraint(
            model_name="client",
            constraint=models.UniqueConstraint(
                models.F("tenant"), models.F("client_id"), name="one_client"
            ),
        ),
        migrations.AddIndex(
            model_name="runsize",
            index=models.Index(fields=["tenant", "record_bytes"], name="sizes_of_tenant"),
        ),
        migrations.AddIndex(
            model_name="runtag",
            index=models.Index(fields=["tenant", "key", "value"], name="runs_by_tag"),
        ),
        migrations.AddConstraint(
            model_name="runtag",
            constraint=models.UniqueConstraint(
                models.F("run"), models.F("key"), models.F("tenant"), name="one_tag"
            ),
        ),
        migrations.AddConstraint(
            model_name="screenshot",
            constraint=models.UniqueConstraint(
                models.F("run"),
                models.F("index"),
                models.F("session"),
                models.F("kind"),
                models.F("blob"),
                models.F("tenant"),
                name="one_screenshot",
            ),
        ),
        migrations.AddConstraint(
            model_name="session",
            constraint=models.UniqueConstraint(
                models.F("run"), models.F("number"), models.F("tenant"), name="one_session"
            ),
        ),
        migrations.AddIndex(
            model_name="step",
            index=models.Index(fields=["run", "version"], name="steps_by_version"),
        ),
        migrations.AddConstraint(
            model_name="step",
            constraint=models.UniqueConstraint(
                models.F("run"),
                models.F("index"),
                models.F("session"),
                models.F("key"),
                models.F("tenant"),
                name="one_attempt",
            ),
        ),
        migrations.AddIndex(
            model_name="verdict",
            index=models.Index(fields=["run", "id"], name="verdicts_of_run"),
        ),
    ]
