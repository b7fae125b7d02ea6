from django.urls import path

from ingest.api import converters, otlp, views  # noqa: F401

_RUN = "runs/<run:run_id>"

# Fixed endings come before those with a variable, so that a run called `a/steps` keeps its trace.
urlpatterns = [
    path("heartbeat", views.Heartbeat.as_view(), name="ingest-heartbeat"),
    path("runs", views.Manifest.as_view(), name="ingest-manifest"),
    path("bundles", views.BundleUpload.as_view(), name="ingest-bundle"),
    path("traces", otlp.Spans.as_view(), name=otlp.ROUTE),
    path(f"{_RUN}/trace", views.Trace.as_view(), name="ingest-trace"),
    path(f"{_RUN}/batch", views.RecordBatch.as_view(), name="ingest-batch"),
    path(f"{_RUN}/costs", views.Costs.as_view(), name="ingest-costs"),
    path(f"{_RUN}/events", views.Events.as_view(), name="ingest-events"),
    path(f"{_RUN}/logs", views.Logs.as_view(), name="ingest-logs"),
    path(f"{_RUN}/reasoning", views.Reasoning.as_view(), name="ingest-reasoning"),
    path(f"{_RUN}/outcomes", views.Outcome.as_view(), name="ingest-outcome"),
    path(f"{_RUN}/side-effects", views.SideEffect.as_view(), name="ingest-side-effect"),
    path(f"{_RUN}/eval-candidates", views.EvalCandidate.as_view(), name="ingest-eval-candidate"),
    path(f"{_RUN}/commands", views.CommandPoll.as_view(), name="ingest-poll"),
    path(
        f"{_RUN}/steps/<str:index>/judge-decisions",
        views.JudgeDecision.as_view(),
        name="ingest-judge-decision",
    ),
    path(f"{_RUN}/steps/<str:index>", views.StepUpload.as_view(), name="ingest-step"),
    path(
        f"{_RUN}/screenshots/<str:index>/<str:kind>",
        views.ScreenshotUpload.as_view(),
        name="ingest-screenshot",
    ),
    path(f"{_RUN}/modelio/<str:file>", views.ModelCall.as_view(), name="ingest-model-call"),
]
