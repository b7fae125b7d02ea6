from argparse import Action, Namespace
from typing import Any

from django.core.management.base import CommandParser
from django.db import transaction
from django_scopes import scope

from augur.management.base import AdminCommand
from tenants import actions, keys
from tenants.audit import COMMAND_LINE


class _AddWords(Action):
    """Not `append`, since a caller of `call_command` passes one text."""

    def __call__(self, parser: Any, namespace: Namespace, values: Any, *_: Any, **__: Any) -> None:
        setattr(namespace, self.dest, f"{getattr(namespace, self.dest) or ''} {values}")


class Command(AdminCommand):
    help = "Issue a key and print its DSN. The DSN cannot be shown again."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--tenant", required=True, metavar="SLUG", help="the workspace, created if missing"
        )
        parser.add_argument("--label", required=True, help="what the key is for")
        parser.add_argument(
            "--scope", action=_AddWords, help="any of ingest,read,manage (default: ingest)"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        scopes = (options["scope"] or "ingest").replace(",", " ").split()
        with transaction.atomic():
            tenant, created = actions.ensure_workspace(options["tenant"])
            with scope(tenant=tenant):
                _, token = keys.issue(tenant, options["label"], scopes, by=COMMAND_LINE)
        if created:
            self.note(f"Created the workspace {tenant.slug}.")
        self.stdout.write(keys.dsn(tenant, token))
