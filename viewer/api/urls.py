from django.urls import path, register_converter
from django.urls.converters import StringConverter

from ingest.api import converters  # noqa: F401
from viewer.api import accounts, bulk, causes, health, issues, keys, runs, scores, spans, steering
from viewer.api.evaluation import urls as evaluation


class BundlePathConverter(StringConverter):
    """The closed list of endings that name a file. Any other tail is part of the run id."""

    regex = (
        r"manifest\.json|trace\.json|AGENT\.md|outcomes\.json|eval_candidates\.json"
        r"|steps/[0-9]+(?:/[^/]+)?\.json|events/[^/]+\.jsonl|screenshots/[^/]+\.png"
        r"|(?:diagnostics|schema|side_effects|replay|preferences)/[^/]+\.json"
        r"|(?:logs|crops|diffs|replay)/[^/]+\.[a-z]+|modelio/[^/]+"
    )


register_converter(BundlePathConverter, "bundle_path")

_BULK = "bulk-changes/<slug:change_id>"
_RUN = "runs/<run:run_id>"

urlpatterns = [
    path("auth/login", accounts.Login.as_view(), name="api-login"),
    path("auth/logout", accounts.Logout.as_view(), name="api-logout"),
    path("auth/me", accounts.Me.as_view(), name="api-me"),
    path("tenant/dsns", keys.Keys.as_view(), name="api-keys"),
    path("connections", health.Connections.as_view(), name="api-connections"),
    path("ingest-problems", health.Problems.as_view(), name="api-problems"),
    path("causes", causes.Causes.as_view(), name="api-causes"),
    path("causes/labels.jsonl", causes.Labels.as_view(), name="api-cause-labels"),
    path("issues", issues.IssueList.as_view(), name="api-issues"),
    path("issues/<slug:issue_id>", issues.IssueDetail.as_view(), name="api-issue"),
    path("scores", scores.Scores.as_view(), name="api-scores"),
    path("bulk-changes", bulk.BulkChanges.as_view(), name="api-bulk-changes"),
    path(_BULK, bulk.BulkChangeDetail.as_view(), name="api-bulk-change"),
    path(f"{_BULK}/confirm", bulk.BulkChangeConfirm.as_view(), name="api-bulk-confirm"),
    path("runs", runs.RunList.as_view(), name="api-runs"),
    path(f"{_RUN}/bundle.zip", runs.BundleZip.as_view(), name="api-bundle"),
    path(f"{_RUN}/modelio", runs.ModelCalls.as_view(), name="api-model-calls"),
    path(f"{_RUN}/spans.jsonl", spans.RunSpans.as_view(), name="api-spans"),
    path(f"{_RUN}/commands", steering.Commands.as_view(), name="api-commands"),
    path(f"{_RUN}/verdict", steering.RunVerdict.as_view(), name="api-verdict"),
    path(f"{_RUN}/<bundle_path:path>", runs.BundleFileDownload.as_view(), name="api-bundle-file"),
    # After the fixed endings, since `reward/<formula>` would take them for formulas.
    *evaluation.urlpatterns,
    # Last: it takes whatever no ending claimed.
    path(_RUN, runs.RunDetail.as_view(), name="api-run"),
]
