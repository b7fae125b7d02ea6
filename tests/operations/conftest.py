import os
from contextlib import nullcontext

import pytest

from tests.support.services import Services
from tests.support.stack import Stack


@pytest.fixture
def stack():
    with Stack() as laptop:
        yield laptop


@pytest.fixture(scope="session")
def services():
    """The variables of Postgres, Redis and S3: those this run was given, else ones of its own."""
    given = all(map(os.environ.get, ("DATABASE_URL", "REDIS_URL", "AWS_ENDPOINT_URL")))
    with nullcontext() if given else Services(durable=False) as own:
        yield dict(os.environ) if given else own.environment


@pytest.fixture
def team(services):
    with Stack(services, AUGUR_WEB_PROCESSES="1") as stack:
        yield stack
