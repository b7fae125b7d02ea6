from typing import Any

from django.apps.registry import Apps
from django.db import migrations, models
from django.db.models.functions import Cast

import tenants.fields


def encrypt(apps: Apps, _: object) -> None:
    model: Any = apps.get_model("diagnostics", "Channel")
    channels = model._base_manager.all()
    plain = [Cast(name, models.TextField()) for name in ("target", "secret")]
    for pk, target, secret in list(channels.values_list("pk", *plain)):
        channels.filter(pk=pk).update(target=target, secret=secret)


class Migration(migrations.Migration):
    dependencies = [
        ("diagnostics", "0003_stages_and_leases"),
    ]

    operations = [
        migrations.AlterField(
            model_name="channel",
            name="secret",
            field=tenants.fields.EncryptedTextField(
                default="", help_text="Signs a webhook's body."
            ),
        ),
        migrations.AlterField(
            model_name="channel",
            name="target",
            field=tenants.fields.EncryptedTextField(help_text="A URL or an e-mail address."),
        ),
        migrations.RunPython(encrypt, elidable=True),
    ]
