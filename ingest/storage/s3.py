import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import cached_property
from typing import Any

from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError, ReadTimeoutError
from botocore.handlers import add_expect_header
from django.core.exceptions import ImproperlyConfigured
from storages.backends.s3 import S3Storage

from ingest.storage import StorageUnavailable
from ingest.storage.retries import retried

_PROBE = "write-probe"
_PROBE_ATTEMPTS = 12
_MADE_MEANWHILE = ("BucketAlreadyExists", "BucketAlreadyOwnedByYou", "OperationAborted")

_CONFIG = Config(
    signature_version="s3v4",
    # The SDK gives up after 5 s, and must hear of a failure before then to retry.
    connect_timeout=1,
    read_timeout=3,
    # `retried` does it instead, and also covers a reply that breaks off.
    retries={"total_max_attempts": 1},
    max_pool_connections=32,
    request_checksum_calculation="when_required",
    response_checksum_validation="when_required",
)


class BucketStorage(S3Storage):  # type: ignore[misc]
    def __init__(self, **options: Any) -> None:
        super().__init__(client_config=_CONFIG, **options)

    @cached_property
    def client(self) -> Any:
        """One client for all threads. django-storages would build a session for each."""
        client = self.connection.meta.client
        # Asking leave to send an image costs a round trip, and the image is at hand anyway.
        client.meta.events.unregister("before-call.s3", add_expect_header)
        return client

    @property
    def description(self) -> str:
        return f"the bucket {self.bucket_name}"

    def prepare(self) -> None:
        try:
            with _translated():
                self._ensure_bucket()
                self._prove_writable()
        except (StorageUnavailable, ValueError) as error:  # the latter for a malformed endpoint
            raise ImproperlyConfigured(
                f"cannot use the bucket {self.bucket_name!r}: {error}. "
                "Check AUGUR_S3_BUCKET and the AWS_* variables."
            ) from None

    def probe(self) -> None:
        with _translated():
            self.client.head_bucket(Bucket=self.bucket_name)

    @retried
    def put(self, name: str, data: bytes) -> None:
        with _translated():
            self.client.put_object(Bucket=self.bucket_name, Key=name, Body=data)

    @retried
    def get(self, name: str) -> bytes:
        with _translated():
            try:
                reply = self.client.get_object(Bucket=self.bucket_name, Key=name)
            except self.client.exceptions.NoSuchKey:
                raise FileNotFoundError(name) from None
            return bytes(reply["Body"].read())

    @retried
    def holds(self, name: str, data: bytes) -> bool:
        with _translated():
            try:
                tag = self.client.head_object(Bucket=self.bucket_name, Key=name)["ETag"]
            except ClientError as error:
                if error.response["Error"]["Code"] in ("404", "NoSuchKey"):
                    return False
                raise
        # Under some kinds of encryption the tag is no MD5, and only the bytes can tell.
        digest = hashlib.md5(data, usedforsecurity=False).hexdigest()
        return tag.strip('"') == digest or self.get(name) == data

    @retried
    def remove(self, name: str) -> None:
        with _translated():
            self.client.delete_object(Bucket=self.bucket_name, Key=name)

    def walk(self, prefix: str) -> Iterator[tuple[str, datetime]]:
        position: dict[str, str] = {}
        while True:
            page = self._page(prefix, position)
            yield from ((item["Key"], item["LastModified"]) for item in page.get("Contents", []))
            if not page.get("IsTruncated"):
                return
            position = {"ContinuationToken": page["NextContinuationToken"]}

    @retried
    def _page(self, prefix: str, position: dict[str, str]) -> Any:
        with _translated():
            folder = {"Bucket": self.bucket_name, "Prefix": f"{prefix}/"}
            return self.client.list_objects_v2(**folder, **position)

    def _prove_writable(self) -> None:
        """SeaweedFS holds a new bucket's first write, for 15 s if it has just started itself."""
        for attempts_left in reversed(range(_PROBE_ATTEMPTS)):
            try:
                self.client.put_object(Bucket=self.bucket_name, Key=_PROBE, Body=bytes(4096))
                break
            except ReadTimeoutError:
                if not attempts_left:
                    raise
        self.remove(_PROBE)

    def _ensure_bucket(self) -> None:
        try:
            self.client.head_bucket(Bucket=self.bucket_name)
        except ClientError as error:
            if error.response["Error"]["Code"] not in ("404", "NoSuchBucket"):
                raise
            self._create_bucket()

    def _create_bucket(self) -> None:
        region = self.client.meta.region_name
        # S3 refuses to be told its default region.
        where = {"CreateBucketConfiguration": {"LocationConstraint": region}}
        default = region in (None, "us-east-1", "aws-global")
        try:
            self.client.create_bucket(Bucket=self.bucket_name, **({} if default else where))
        except ClientError as error:
            # Another server may have begun at the same moment. The write that follows will tell.
            if error.response["Error"]["Code"] not in _MADE_MEANWHILE:
                raise


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except (BotoCoreError, ClientError) as error:
        raise StorageUnavailable(str(error)) from error
