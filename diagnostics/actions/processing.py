"""All that the worker does when a run has changed."""

import logging
import math
import time
from collections.abc import Iterator

from django.db.models import Q
from django.utils import timezone

from diagnostics.actions import copies, counting, findings, guard, live, staging
from diagnostics.actions.staging import INTERRUPTED, MOST_ATTEMPTS
from diagnostics.models import Diagnosis, Policy
from diagnostics.packs import engine
from diagnostics.packs.catalogue import RuleError
from diagnostics.packs.context import RunContext
from diagnostics.queries import policy as policies
from diagnostics.queries.frames import KeptFrames, measure_ahead
from diagnostics.queries.windows import WindowBounds
from ingest import images
from ingest.actions import summaries, traced_runs, usage
from ingest.bundles import export
from ingest.bundles.files import BundleFile, StoredBundle
from ingest.models import Blob, Run
from ingest.queries.contents import Contents
from ingest.queries.trajectories import StoredTrajectory
from ingest.storage.outages import is_outage
from tenants import leases
from tenants.leases import Lease
from tenants.queues import Queue

logger = logging.getLogger(__name__)

# The rules read an ended run in one go. Past either of these, that takes more than a turn.
LONG_RUN_STEPS = 500
LARGE_RUN_BYTES = 3 * 2**20


def catch_up(run: Run, seconds: float = math.inf) -> None:
    """Take a turn at the run here and now, unless a worker is at it."""
    if lease := leases.take(Run.objects.filter(pk=run.pk)):
        with lease:
            take_turn(lease, time.monotonic() + seconds)


def take_turn(lease: Lease[Run], deadline: float, queue: Queue = Queue.SLOW) -> None:
    """Idempotent. What is not measured by `deadline` is left for the run's next turn."""
    run = lease.row
    diagnosis, _ = Diagnosis.objects.get_or_create(tenant_id=run.tenant_id, run=run)
    if not _attempt(run, diagnosis, queue, deadline):
        lease.release(queued_at=timezone.now())
        return
    if diagnosis.again_at:
        # One that was asked for again meanwhile stays due.
        Diagnosis.objects.filter(run=run, again_at=diagnosis.again_at).update(again_at=None)
    lease.release(queued_at=timezone.now(), pending=Q(version__gt=run.version))


def _attempt(run: Run, diagnosis: Diagnosis, queue: Queue, deadline: float) -> bool:
    """Whether it caught up. A run that fails or kills its worker time after time is set aside."""
    stored, failures = Diagnosis.objects.filter(run=run), diagnosis.attempts
    if failures >= MOST_ATTEMPTS:
        logger.error("Set the run %s aside: its diagnosis keeps failing.", run.uid)
        # Once it has ended, each change earns it one more attempt.
        errors = diagnosis.errors or [vars(RuleError("diagnosis", INTERRUPTED))]
        stored.update(set_aside=True, attempts=MOST_ATTEMPTS - 1, errors=errors)
        staging.follow(run, deadline, apart=True)
        return True
    # Counted beforehand, since a crash leaves no chance to count it after.
    stored.update(attempts=failures + 1)
    try:
        traced_runs.rebuild(run)
        contents = Contents(run)
        summaries.refresh_from(contents)
        if not run.is_live and queue != Queue.SLOW:
            slow = _is_slow(run)
            if slow or queue == Queue.LIVE:
                stored.update(slow=slow, attempts=failures)
                return False
        stays_aside = diagnosis.set_aside and run.is_live
        if stays_aside:
            guard.watch(run, policies.current(), [])
        if finished := stays_aside or _diagnose(contents, diagnosis, deadline):
            # It may have been a stage that killed the worker.
            staging.follow(run, deadline, apart=failures > 0)
    except Exception as error:
        if is_outage(error):
            stored.update(attempts=failures)
        else:
            stored.update(errors=[vars(RuleError.of("diagnosis", error))])
        raise
    stored.update(set_aside=stays_aside, attempts=failures if stays_aside else 0)
    return finished


def _is_slow(run: Run) -> bool:
    """Nothing says how long an installed pack will take."""
    return (
        policies.has_installed_packs()
        or max(run.step_count + run.branch_point, run.iteration_count) > LONG_RUN_STEPS
        or usage.record_bytes(run) > LARGE_RUN_BYTES
    )


def _diagnose(contents: Contents, diagnosis: Diagnosis, deadline: float) -> bool:
    run, policy, position = contents.run, policies.current(), WindowBounds(**diagnosis.window)
    if run.is_live:
        # An upload looks live until its last file is in.
        return contents.current.uploaded or live.diagnose(contents, position, policy, deadline)
    if not measure_ahead(contents, deadline):
        return False
    # Read now, or a pack that is slow to import would be read under the run's lock.
    policies.rules()
    # A run that has not changed is being diagnosed again, and holds no news.
    findings.replace(run, _diagnose_whole(contents, policy), quietly=not run.pending)
    counting.recount()
    return True


def _diagnose_whole(contents: Contents, policy: Policy) -> engine.RulesResult:
    # An installed pack may read any file. The others need no image and no model call.
    whole = policies.has_installed_packs()
    frames = KeptFrames(contents.screenshots())
    with copies.folder() as folder:
        bundle = StoredBundle(_Unmasked(contents.run)) if whole else _WithoutModelCalls(contents)
        export.write_folder(bundle, folder, screenshots=whole)
        result = engine.diagnose_folder(
            folder,
            disabled=policy.disabled_rules,
            severities=policy.severities,
            run=RunContext(StoredTrajectory(contents), frames),
            load_installed=policies.rule_process().load_pack,
        )
    frames.finish()
    frames.release()
    return result


class _Unmasked(Contents):
    """Rules do not wait for masking."""

    def pixels(self, blob: Blob) -> bytes:
        return images.original(blob)


class _WithoutModelCalls(StoredBundle):
    def files(self) -> Iterator[BundleFile]:
        return (file for file in super().files() if not file.path.startswith("modelio/"))
