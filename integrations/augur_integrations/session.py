"""The SDK's session, adjusted for being watched live."""

import os
from types import TracebackType
from typing import Any, Self

from augur_sdk import DebugSession
from augur_sdk.models import BundleManifest

from augur_integrations._uploads import Uploads, announce
from augur_integrations._values import LinearRedaction
from augur_integrations.crashes import record_exception


class LiveSession(DebugSession):
    """A `DebugSession` that announces its task on opening and waits for its uploads on closing.

    It records an exception that leaves its `with` block.
    It also captures screenshots unless told otherwise: the SDK's default writes an empty bundle.
    """

    def __init__(self, **options: Any) -> None:
        options.setdefault("capture_mode", os.environ.get("AUGUR_CAPTURE_MODE") or "screenshots")
        options.setdefault("redaction_policy", LinearRedaction())
        super().__init__(**options)
        self._uploads = Uploads()
        self._uploads.follow(self)

    def __enter__(self) -> Self:
        super().__enter__()
        announce(self)
        return self

    def __exit__(
        self,
        exc_type: type[BaseException] | None,
        exc: BaseException | None,
        tb: TracebackType | None,
    ) -> None:
        if exc is not None:
            record_exception(self, exc)
        super().__exit__(exc_type, exc, tb)

    def close(self, status: str | None = None) -> BundleManifest:
        try:
            return super().close(status)
        finally:
            self._uploads.wait()
