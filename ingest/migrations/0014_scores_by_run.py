from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("ingest", "0013_figure_indexes"),
        ("tenants", "0005_read_screens"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="score",
            index=models.Index(
                fields=["run", "name", "session", "tenant", "value"], name="scores_by_run"
            ),
        ),
    ]
