"""The server's bundle routes, with retries. No message holds the token."""

import re
import time
from collections.abc import Callable
from io import BytesIO
from typing import IO, TypeVar
from urllib.parse import quote

import urllib3
from augur_sdk.streaming import DSN
from urllib3.exceptions import ConnectTimeoutError, HTTPError, InvalidHeader, SSLError

from augur import __version__
from trajectory.records import jsonio
from trajectory.records.errors import Refusal
from trajectory.records.values import Json, as_text

Result = TypeVar("Result")

PAUSES_SECONDS = (0.5, 1.0, 2.0, 4.0)

# Being told to wait is no fault, so it gets more patience.
_MOST_WAITS = 30
_LONGEST_WAIT_SECONDS = 120
_PASSING_FAULTS = (408, 500, 502, 503, 504)
# The server answers only when the whole bundle is stored.
_TIMEOUT = urllib3.Timeout(connect=10, read=900)
_CHUNK_BYTES = 256 * 1024
_KEPT_CONNECTIONS = 16


class RequestFailed(Exception):
    """This request failed, and another may not."""


class Interrupted(RequestFailed):
    """It may work later."""


class Unreachable(Interrupted):
    pass


class BadDSN(Exception):
    """No request with this DSN can work."""


class _Busy(Interrupted):
    def __init__(self, message: str, seconds: float | None) -> None:
        super().__init__(message)
        self.seconds = seconds


class ServerClient:
    def __init__(self, dsn: str, on_retry: Callable[[str], None] = lambda _: None) -> None:
        try:
            self._dsn = DSN.parse(dsn.strip())
            address = urllib3.util.parse_url(self._dsn.base_url)
            if address.scheme not in ("http", "https") or not address.host:
                raise ValueError
            if not re.fullmatch(r"[!-~]+", self._dsn.token):
                raise ValueError
        except ValueError:
            raise BadDSN(
                "The DSN must look like 'https://HOST/api/v1?token=TOKEN&tenant=NAME'. "
                "In a shell, put it in quotes."
            ) from None
        self._host, self._on_retry = address.netloc, on_retry
        self._headers = {
            "Authorization": f"Bearer {self._dsn.token}",
            "User-Agent": f"augur/{__version__}",
        }
        self._pool = urllib3.PoolManager(
            retries=False, timeout=_TIMEOUT, blocksize=_CHUNK_BYTES, maxsize=_KEPT_CONNECTIONS
        )

    def upload(self, zipped: IO[bytes], *, as_new: bool = False) -> Json:
        """The reply has `run_id`, `url`, `skipped` and `added_to_existing`."""
        path, size = "bundles?new=1" if as_new else "bundles", zipped.seek(0, 2)
        headers = {"Content-Type": "application/zip", "Content-Length": str(size)}

        def attempt() -> Json:
            zipped.seek(0)
            reply = _json(self._request("POST", path, zipped, headers).data)
            if "run_id" not in reply:
                raise self._not_augur(200)
            return reply

        return self._retried(attempt)

    def read(self, path: str) -> bytes:
        return self._retried(lambda: self._request("GET", path).data)

    def post(self, path: str, body: Json) -> Json:
        """For a request that can be repeated without harm."""
        data = jsonio.compact(body).encode()
        headers = {"Content-Type": "application/json", "Content-Length": str(len(data))}
        return self._retried(
            lambda: _json(self._request("POST", path, BytesIO(data), headers).data)
        )

    def page_of(self, run_id: str) -> str:
        return f"{self._dsn.base_url.removesuffix('/api/v1')}/runs/{quote(run_id, safe='')}"

    def download(self, run_id: str, target: IO[bytes], session: int | None = None) -> None:
        # Dots too, or the run id `..` would be taken for a step up.
        name = quote(run_id, safe="", errors="replace").replace(".", "%2E")
        path = f"runs/{name}/bundle.zip" + (f"?session={session}" if session else "")
        self.download_zip(path, target)

    def download_zip(self, path: str, target: IO[bytes]) -> None:
        def attempt() -> None:
            target.seek(0)
            target.truncate()
            response = self._request("GET", path)
            if response.headers.get("Content-Type") != "application/zip":
                raise self._not_augur(response.status)
            target.writelines(response.stream(_CHUNK_BYTES))

        self._retried(attempt)

    def _retried(self, attempt: Callable[[], Result]) -> Result:
        pauses, waits = iter(PAUSES_SECONDS), iter(range(_MOST_WAITS))
        while True:
            try:
                return attempt()
            except HTTPError as error:
                fault = self._connection_fault(error)
            except Interrupted as error:
                fault = error
            if isinstance(fault, _Busy) and fault.seconds is not None:
                pause = None if next(waits, None) is None else fault.seconds
            else:
                pause = next(pauses, None)
            if pause is None:
                raise fault
            self._on_retry(f"{fault} Trying again in {pause:g} s.")
            time.sleep(pause)

    def _request(
        self,
        method: str,
        path: str,
        body: IO[bytes] | None = None,
        headers: dict[str, str] | None = None,
    ) -> urllib3.BaseHTTPResponse:
        response = self._pool.request(
            method,
            f"{self._dsn.base_url}/{path}",
            body=body,
            headers=self._headers | (headers or {}),
            redirect=False,
            preload_content=False,
        )
        if response.status not in (200, 201):
            raise self._refusal(response)
        return response

    def _refusal(self, response: urllib3.BaseHTTPResponse) -> Exception:
        status, detail = response.status, as_text(_json(response.data).get("detail"))
        message = self._without_token(detail) or f"{self._host} answered {status}."
        if status == 429:
            return _Busy(message, _retry_after(response))
        if status in _PASSING_FAULTS:
            return Interrupted(message)
        if status in (401, 403):
            return BadDSN(message)
        if status == 413 and not detail:
            return RequestFailed(f"{message} A proxy before Augur limits the size of uploads.")
        return RequestFailed(message) if detail else self._not_augur(status)

    def _connection_fault(self, error: HTTPError) -> Interrupted:
        cause = error.__cause__ or error
        reason = self._without_token(getattr(cause, "strerror", None) or str(cause))
        if isinstance(error, ConnectTimeoutError | SSLError):
            return Unreachable(f"Cannot connect to {self._host}: {reason}.")
        return Interrupted(f"The connection to {self._host} broke: {reason}.")

    def _not_augur(self, status: int) -> BadDSN:
        return BadDSN(
            f"{self._host} answered {status}, and not as Augur does. "
            "Check the DSN's scheme and host, and that its path ends in /api/v1."
        )

    def _without_token(self, text: str) -> str:
        return text.replace(self._dsn.token, "***")


def _retry_after(response: urllib3.BaseHTTPResponse) -> float | None:
    try:
        seconds = urllib3.Retry().get_retry_after(response)
    except InvalidHeader:
        return None
    return None if seconds is None else min(seconds, _LONGEST_WAIT_SECONDS)


def _json(data: bytes) -> Json:
    try:
        return jsonio.load_object(data)
    except Refusal:
        return {}
