from collections import Counter

import pytest

from diagnostics.queries import decoded
from ingest.storage import blob_store
from tests.diagnostics.support import Receiver


@pytest.fixture
def receiver(settings):
    settings.AUGUR_WEBHOOK_ALLOWED_NETWORKS = ["127.0.0.1/32"]
    with Receiver() as server:
        yield server
        server.shutdown()


@pytest.fixture
def fetches(monkeypatch):
    """How often each stored image was read."""
    counts, store = Counter(), blob_store().__class__
    real = store.get

    def counted(self, name):
        counts[name] += 1
        return real(self, name)

    monkeypatch.setattr(store, "get", counted)
    decoded._frames.clear()
    return counts
