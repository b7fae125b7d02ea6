import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import ingest.models.fields
import tenants.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("ingest", "0001_initial"),
        ("tenants", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Channel",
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
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("slack", "Slack-style webhook"),
                            ("webhook", "Signed webhook"),
                            ("email", "E-mail"),
                        ],
                        max_length=8,
                    ),
                ),
                (
                    "target",
                    models.CharField(help_text="A URL or an e-mail address.", max_length=2000),
                ),
                (
                    "secret",
                    models.CharField(
                        default="", help_text="Signs a webhook's body.", max_length=64
                    ),
                ),
                ("triggers", ingest.models.fields.RecordField(default=list)),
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
            name="Diagnosis",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "version",
                    models.BigIntegerField(
                        default=0, help_text="The run's version that was diagnosed."
                    ),
                ),
                (
                    "attempts",
                    models.IntegerField(default=0, help_text="Begun since one last finished."),
                ),
                ("set_aside", models.BooleanField(default=False)),
                (
                    "errors",
                    ingest.models.fields.RecordField(
                        default=list, help_text="Rules and packs that failed."
                    ),
                ),
                ("suspect_step", models.IntegerField(null=True)),
                (
                    "worst_severity",
                    models.IntegerField(help_text="An index into SEVERITIES.", null=True),
                ),
                ("worst_rule", models.CharField(default="", max_length=200)),
                ("finding_count", models.IntegerField(default=0)),
                (
                    "window",
                    ingest.models.fields.RecordField(
                        default=dict, help_text="Where live diagnosis stands: a `Position`."
                    ),
                ),
                (
                    "claimed_until",
                    models.DateTimeField(help_text="While a worker is at it.", null=True),
                ),
                (
                    "again_at",
                    models.DateTimeField(
                        help_text="Set when it is to be diagnosed again; in the future while leased.",
                        null=True,
                    ),
                ),
                (
                    "run",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="diagnosis",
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
            name="GuardTrip",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("session", models.IntegerField()),
                ("cause", models.CharField(help_text="A rule id, or `cost`.", max_length=200)),
                (
                    "last_step",
                    models.IntegerField(
                        help_text="How far the cause is known to reach.", null=True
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
            name="ImageMeasurement",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("version", models.IntegerField(help_text="One of another version is made again.")),
                (
                    "facts",
                    ingest.models.fields.RecordField(
                        help_text="Empty when an image cannot be decoded."
                    ),
                ),
                (
                    "blob",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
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
            ],
        ),
        migrations.CreateModel(
            name="Investigation",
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
                ("session", models.IntegerField()),
                ("question", models.TextField(default="")),
                ("criteria", ingest.models.fields.RecordField(default=list)),
                (
                    "images",
                    models.BooleanField(
                        default=True, help_text="Whether the model sees screenshots."
                    ),
                ),
                ("asked_by", models.CharField(max_length=300)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("verified", "Verified"),
                            ("unverified", "Unverified"),
                            ("failed", "Failed"),
                        ],
                        default="queued",
                        max_length=16,
                    ),
                ),
                (
                    "attempt",
                    models.IntegerField(
                        default=1, help_text="An earlier one's worker may write no more."
                    ),
                ),
                ("leased_until", models.DateTimeField(null=True)),
                ("model", models.TextField(default="")),
                ("input_tokens", models.BigIntegerField(default=0)),
                ("output_tokens", models.BigIntegerField(default=0)),
                ("claims", ingest.models.fields.RecordField(default=list)),
                (
                    "problems",
                    ingest.models.fields.RecordField(
                        default=list, help_text="The checks that the claims failed."
                    ),
                ),
                ("error_code", models.CharField(default="", max_length=32)),
                ("error", models.TextField(default="")),
                (
                    "compared",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="ingest.run",
                    ),
                ),
                (
                    "follows",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="diagnostics.investigation",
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
            name="InvestigationEntry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.IntegerField()),
                ("kind", models.CharField(max_length=16)),
                ("title", models.TextField()),
                ("text", models.TextField(default="")),
                ("failed", models.BooleanField(default=False)),
                ("input_tokens", models.BigIntegerField(default=0)),
                ("output_tokens", models.BigIntegerField(default=0)),
                ("images", ingest.models.fields.RecordField(default=list)),
                (
                    "investigation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="diagnostics.investigation",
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
            name="InvestigatorPolicy",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("enabled", models.BooleanField(default=False)),
                ("daily_tokens", models.BigIntegerField(default=2000000)),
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
            name="Issue",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("run_count", models.IntegerField(default=0)),
                ("failed_count", models.IntegerField(default=0)),
                ("cost_usd", models.FloatField(null=True)),
                (
                    "severity",
                    models.IntegerField(
                        default=0, help_text="The worst, as an index into SEVERITIES."
                    ),
                ),
                ("first_seen_at", models.DateTimeField(null=True)),
                ("last_seen_at", models.DateTimeField(null=True)),
                (
                    "uid",
                    models.CharField(default=tenants.models.opaque_id, max_length=16, unique=True),
                ),
                ("fingerprint", models.CharField(max_length=40)),
                (
                    "grouping",
                    ingest.models.fields.RecordField(
                        help_text="What its findings share, and the fingerprint is made from."
                    ),
                ),
                ("rule_id", models.CharField(max_length=200)),
                ("agent", models.CharField(default="", max_length=200)),
                ("title", models.CharField(max_length=300)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "daily",
                    ingest.models.fields.RecordField(
                        default=dict, help_text="Runs by date, for the latest days."
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("open", "Open"),
                            ("ignored", "Ignored"),
                            ("resolved", "Resolved"),
                        ],
                        default="open",
                        max_length=16,
                    ),
                ),
                ("resolved_at", models.DateTimeField(null=True)),
                ("regressed_at", models.DateTimeField(null=True)),
                (
                    "assignee",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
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
            name="Finding",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "key",
                    models.CharField(help_text="Stays the same as the run grows.", max_length=32),
                ),
                ("rule_id", models.CharField(max_length=200)),
                ("severity", models.IntegerField(help_text="An index into SEVERITIES.")),
                ("step_index", models.IntegerField(null=True)),
                ("last_step", models.IntegerField(null=True)),
                ("record", ingest.models.fields.RecordField(help_text="The `diagnostic_finding`.")),
                ("recovered", models.BooleanField(default=False)),
                ("contradicted", models.BooleanField(default=False)),
                (
                    "explained_by",
                    models.CharField(
                        default="",
                        help_text="The key of a finding that says more of its cause.",
                        max_length=32,
                    ),
                ),
                (
                    "screenshot",
                    models.CharField(default="", help_text="A bundle path.", max_length=300),
                ),
                (
                    "region",
                    ingest.models.fields.RecordField(
                        help_text="Left, top, right and bottom, in the screenshot.", null=True
                    ),
                ),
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
                (
                    "issue",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="diagnostics.issue",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Delivery",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("uid", models.CharField(default=tenants.models.opaque_id, max_length=16)),
                (
                    "trigger",
                    models.CharField(
                        choices=[
                            ("issue.new", "New issue"),
                            ("issue.regressed", "Regression"),
                            ("failure_rate.spiked", "Failure-rate spike"),
                            ("run.stuck", "Live run is stuck"),
                            ("test", "Test"),
                            ("alerts.throttled", "Throttled alerts"),
                        ],
                        max_length=32,
                    ),
                ),
                (
                    "cause",
                    models.CharField(
                        help_text="A channel hears of each cause once.", max_length=32
                    ),
                ),
                ("message", ingest.models.fields.RecordField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("sent", "Sent"),
                            ("failed", "Failed"),
                            ("throttled", "Throttled"),
                            ("withdrawn", "Withdrawn"),
                        ],
                        default="queued",
                        max_length=16,
                    ),
                ),
                ("attempts", models.IntegerField(default=0)),
                (
                    "result",
                    models.CharField(
                        default="", help_text="Of the latest attempt.", max_length=300
                    ),
                ),
                ("due_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("leased_until", models.DateTimeField(null=True)),
                (
                    "channel",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="diagnostics.channel",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        null=True,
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
                (
                    "issue",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="diagnostics.issue",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Policy",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("disabled_rules", ingest.models.fields.RecordField(default=list)),
                (
                    "severities",
                    ingest.models.fields.RecordField(
                        default=dict, help_text="By rule id, where not the rule's own."
                    ),
                ),
                (
                    "guard_action",
                    models.CharField(
                        choices=[
                            ("off", "Nothing: the guard is off"),
                            ("pause", "Pause the run"),
                            ("kill", "Kill the run"),
                        ],
                        default="off",
                        max_length=8,
                    ),
                ),
                ("guard_rules", ingest.models.fields.RecordField(default=list)),
                ("guard_cost_usd", models.FloatField(null=True)),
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
            name="Tally",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("run_count", models.IntegerField(default=0)),
                ("failed_count", models.IntegerField(default=0)),
                ("cost_usd", models.FloatField(null=True)),
                (
                    "severity",
                    models.IntegerField(
                        default=0, help_text="The worst, as an index into SEVERITIES."
                    ),
                ),
                ("first_seen_at", models.DateTimeField(null=True)),
                ("last_seen_at", models.DateTimeField(null=True)),
                ("hour", models.DateTimeField()),
                ("stale", models.BooleanField(default=True)),
                (
                    "issue",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="diagnostics.issue",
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
            name="Occurrence",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("seen_at", models.DateTimeField(help_text="When its run first reached Augur.")),
                ("severity", models.IntegerField()),
                ("failed", models.BooleanField()),
                ("cost_usd", models.FloatField(null=True)),
                ("model", models.CharField(max_length=200)),
                ("client_version", models.CharField(max_length=200)),
                (
                    "finding",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="diagnostics.finding",
                    ),
                ),
                (
                    "issue",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="diagnostics.issue",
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
                (
                    "tally",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="diagnostics.tally",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="TokenUse",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("day", models.DateField()),
                ("tokens", models.BigIntegerField(default=0)),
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
            name="ChangeMeasurement",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("version", models.IntegerField(help_text="One of another version is made again.")),
                (
                    "facts",
                    ingest.models.fields.RecordField(
                        help_text="Empty when an image cannot be decoded."
                    ),
                ),
                (
                    "after",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="ingest.blob",
                    ),
                ),
                (
                    "before",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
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
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        models.F("before"),
                        models.F("after"),
                        models.F("tenant"),
                        name="one_change_measurement",
                    )
                ],
            },
        ),
        migrations.AddIndex(
            model_name="channel",
            index=models.Index(fields=["tenant", "id"], name="channels_of_tenant"),
        ),
        migrations.AddIndex(
            model_name="diagnosis",
            index=models.Index(fields=["tenant", "worst_severity"], name="diagnoses_by_severity"),
        ),
        migrations.AddIndex(
            model_name="diagnosis",
            index=models.Index(
                condition=models.Q(("again_at__isnull", False)),
                fields=["again_at"],
                name="diagnoses_due",
            ),
        ),
        migrations.AddIndex(
            model_name="diagnosis",
            index=models.Index(
                condition=models.Q(("set_aside", True)),
                fields=["tenant"],
                name="diagnoses_set_aside",
            ),
        ),
        migrations.AddConstraint(
            model_name="guardtrip",
            constraint=models.UniqueConstraint(
                models.F("run"),
                models.F("session"),
                models.F("cause"),
                models.F("tenant"),
                name="one_guard_trip",
            ),
        ),
        migrations.AddConstraint(
            model_name="imagemeasurement",
            constraint=models.UniqueConstraint(
                models.F("blob"), models.F("tenant"), name="one_image_measurement"
            ),
        ),
        migrations.AddIndex(
            model_name="investigation",
            index=models.Index(fields=["run", "id"], name="investigations_of_run"),
        ),
        migrations.AddIndex(
            model_name="investigation",
            index=models.Index(
                condition=models.Q(("state__in", ("queued", "running"))),
                fields=["id"],
                name="investigations_under_way",
            ),
        ),
        migrations.AddIndex(
            model_name="investigationentry",
            index=models.Index(fields=["run", "id"], name="investigation_entries_of_run"),
        ),
        migrations.AddConstraint(
            model_name="investigatorpolicy",
            constraint=models.UniqueConstraint(models.F("tenant"), name="one_investigator_policy"),
        ),
        migrations.AddIndex(
            model_name="issue",
            index=models.Index(fields=["tenant", "status", "-last_seen_at"], name="issues_latest"),
        ),
        migrations.AddConstraint(
            model_name="issue",
            constraint=models.UniqueConstraint(
                models.F("tenant"), models.F("fingerprint"), name="one_issue"
            ),
        ),
        migrations.AddIndex(
            model_name="finding",
            index=models.Index(fields=["tenant", "rule_id", "run"], name="findings_by_rule"),
        ),
        migrations.AddIndex(
            model_name="finding",
            index=models.Index(fields=["run", "last_step"], name="findings_by_step"),
        ),
        migrations.AddConstraint(
            model_name="finding",
            constraint=models.UniqueConstraint(
                models.F("run"), models.F("key"), models.F("tenant"), name="one_finding"
            ),
        ),
        migrations.AddIndex(
            model_name="delivery",
            index=models.Index(fields=["tenant", "-created_at"], name="deliveries_latest"),
        ),
        migrations.AddIndex(
            model_name="delivery",
            index=models.Index(
                condition=models.Q(("state", "queued")), fields=["due_at"], name="deliveries_due"
            ),
        ),
        migrations.AddConstraint(
            model_name="delivery",
            constraint=models.UniqueConstraint(
                models.F("channel"), models.F("cause"), models.F("tenant"), name="one_delivery"
            ),
        ),
        migrations.AddConstraint(
            model_name="policy",
            constraint=models.UniqueConstraint(models.F("tenant"), name="one_policy"),
        ),
        migrations.AddIndex(
            model_name="tally",
            index=models.Index(
                condition=models.Q(("stale", True)), fields=["tenant"], name="tallies_stale"
            ),
        ),
        migrations.AddConstraint(
            model_name="tally",
            constraint=models.UniqueConstraint(
                models.F("issue"), models.F("hour"), models.F("tenant"), name="one_tally"
            ),
        ),
        migrations.AddIndex(
            model_name="occurrence",
            index=models.Index(fields=["issue", "-seen_at"], name="occurrences_latest"),
        ),
        migrations.AddConstraint(
            model_name="occurrence",
            constraint=models.UniqueConstraint(
                models.F("run"), models.F("issue"), models.F("tenant"), name="one_occurrence"
            ),
        ),
        migrations.AddConstraint(
            model_name="tokenuse",
            constraint=models.UniqueConstraint(
                models.F("tenant"), models.F("day"), name="one_token_use"
            ),
        ),
    ]
