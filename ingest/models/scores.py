from django.db import models
from django.utils import timezone

from ingest.models.runs import Run, RunOwned

LONGEST_NAME = 100


class Score(RunOwned):
    """A named number for one session of a run, such as a thumbs-down. It never decides success.

    Those of the run's newest session count: read them through `ingest.queries.scores`.
    """

    run = models.ForeignKey(Run, models.CASCADE, related_name="scores", db_index=False)
    session = models.IntegerField()
    name = models.CharField(max_length=LONGEST_NAME)
    value = models.FloatField()
    comment = models.TextField(default="")
    step_index = models.IntegerField(null=True, help_text="The step that it is about, if one.")
    author = models.CharField(max_length=300)
    given_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint("run", "name", "session", "tenant", name="one_score")
        ]
        indexes = [
            models.Index(
                fields=["tenant", "name", "value", "run", "session"], name="scores_by_value"
            ),
            # With the value, so that a cohort's figures need not visit the table.
            models.Index(
                fields=["run", "name", "session", "tenant", "value"], name="scores_by_run"
            ),
        ]
