"""One HTTP exchange through requests. Every low-level error becomes a `Fault` here."""

import os
import re
import ssl
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Any, TypeVar
from urllib.parse import quote

import requests
import urllib3
from requests.adapters import HTTPAdapter
from requests.utils import DEFAULT_CA_BUNDLE_PATH, get_environ_proxies, select_proxy

from domain import host_and_port, origin, target
from model.errors import UsageError
from model.outcomes import Fault, Status
from model.settings import MEGABYTE, Settings
from network.connections import Connection, Deadline
from network.guard import Guard

T = TypeVar("T")
_CHUNK = 1 << 18
_WORTH_DRAINING = 1 << 16  # an unwanted body up to this size costs less than a new connection
_ORIGINS_KEPT_OPEN = 64
_SNIFFED = 512
_MARKUP = re.compile(rb"(\xef\xbb\xbf)?\s*<[!a-zA-Z]")
_NETWORK_ERRORS = (OSError, ValueError, urllib3.exceptions.HTTPError)  # requests' own are OSErrors


class Reply:
    """An answer whose head has arrived. Its body is downloaded only if it is asked for."""

    def __init__(self, request: requests.PreparedRequest, raw: urllib3.HTTPResponse) -> None:
        self.request, self.raw = request, raw
        self.url = str(request.url)
        self.status, self.headers = raw.status, raw.headers

    @property
    def media_type(self) -> str:
        return re.split("[;,]", self.headers.get("content-type", ""))[0].strip().lower()

    def chunks(self, limit: int) -> Iterator[bytes]:
        """The body, decompressed, until it passes the limit."""
        size = 0
        while chunk := self.raw.read(_CHUNK, decode_content=True):
            yield chunk[: limit - size]
            size += len(chunk)
            if size > limit:
                raise _too_large(limit)
        if size and not _is_at_its_end(self.raw._decoder):
            raise Fault(Status.CONNECTION_ERROR, "the body was cut short")

    def body(self, limit: int) -> bytes:
        if (self.raw.length_remaining or 0) > limit:
            raise _too_large(limit)
        return b"".join(self.chunks(limit))

    def markup(self, limit: int) -> bytes | None:
        """The body of a reply that names no type, if it starts like HTML."""
        start = self.raw.read(_SNIFFED, decode_content=True)
        return start + self.body(limit) if _MARKUP.match(start) else None

    def finish(self) -> None:
        if not self.raw.isclosed():
            if self.raw.length_remaining is not None and self.raw.length_remaining <= _WORTH_DRAINING:
                with suppress(*_NETWORK_ERRORS, RuntimeError):
                    self.raw.read(decode_content=False)
            self.raw.close()
        self.raw.release_conn()


def _is_at_its_end(decoder: Any) -> bool:
    """urllib3 checks the length that was announced, but not that a compressed stream came to its end."""
    stream = getattr(decoder, "_obj", None)
    if hasattr(stream, "is_finished"):  # Brotli
        return bool(stream.is_finished())  # type: ignore[union-attr]
    return bool(getattr(stream, "eof", True) or getattr(decoder, "_state", 0))  # gzip has a state after one member


def _too_large(limit: int) -> Fault:
    return Fault(Status.TOO_LARGE, f"larger than {limit / MEGABYTE:g} MB")


class Transport(HTTPAdapter):
    """The threads share this adapter and its pools, which are thread-safe. A Session is not."""

    def __init__(self, settings: Settings, guard: Guard) -> None:
        super().__init__(pool_maxsize=settings.workers, pool_connections=_ORIGINS_KEPT_OPEN)
        self._settings, self._guard = settings, guard
        self._timeout = urllib3.Timeout(settings.timeout, settings.timeout, settings.timeout)
        self._route = lru_cache(_ORIGINS_KEPT_OPEN)(self._find_route)

    def exchange(self, request: requests.PreparedRequest, read: Callable[[Reply], T]) -> T:
        """Send a request and let `read` take what it wants of the reply, all within the timeout."""
        with Deadline(self._settings.timeout) as deadline:
            try:
                result = self._exchange(request, read, deadline)
            except _NETWORK_ERRORS as error:
                raise _fault(error, deadline, self._settings.timeout) from None
        return result

    def _exchange(self, request: requests.PreparedRequest, read: Callable[[Reply], T], deadline: Deadline) -> T:
        if self._route(origin(str(request.url)))[1]:
            self._guard.check_name(host_and_port(str(request.url))[0])
        reply: Reply = self.send(request, stream=True, timeout=self._timeout)  # type: ignore[arg-type,assignment]
        try:
            result = read(reply)
            if deadline.expired:  # a cut connection looks like the end of a body without a length
                raise TimeoutError
            return result
        finally:
            reply.finish()

    def _find_route(self, origin_: str) -> tuple[urllib3.HTTPConnectionPool, str | None]:
        """The pool and proxy of an origin. requests would read the environment anew for every request."""
        request = requests.PreparedRequest()
        request.url = origin_ + "/"
        proxies = get_environ_proxies(request.url)
        proxy = select_proxy(request.url, proxies)
        try:
            pool: Any = super().get_connection_with_tls_context(request, not self._settings.insecure, proxies)
        except ValueError as error:
            if proxy:  # without its address, which may hold a password
                raise UsageError(
                    f"the proxy that the environment names cannot be used: {type(error).__name__}"
                ) from None
            raise
        plain = type(pool).ConnectionCls
        bases = (Connection,) if issubclass(Connection, plain) else (Connection, plain)
        pool.ConnectionCls = type(plain.__name__, bases, {"guard": None if proxy else self._guard})
        return pool, proxy

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        """Shared, because loading the certificates takes longer than a handshake."""
        if self._settings.insecure:
            warnings.simplefilter("ignore", urllib3.exceptions.InsecureRequestWarning)
            return urllib3.util.create_urllib3_context(cert_reqs=ssl.CERT_NONE)
        context = urllib3.util.create_urllib3_context()
        bundle = os.environ.get("REQUESTS_CA_BUNDLE") or os.environ.get("CURL_CA_BUNDLE") or DEFAULT_CA_BUNDLE_PATH
        try:
            context.load_verify_locations(*((None, bundle) if os.path.isdir(bundle) else (bundle,)))
        except OSError as error:
            raise UsageError(f"cannot read the certificates in {bundle}: {error.strerror}") from None
        return context

    # The hooks that HTTPAdapter.send calls.

    def build_connection_pool_key_attributes(self, request: Any, verify: Any, cert: Any = None) -> Any:
        host, options = super().build_connection_pool_key_attributes(request, verify, cert)
        return host, {**options, "ssl_context": self._tls} if host["scheme"] == "https" else options

    def get_connection_with_tls_context(self, request: Any, verify: Any, proxies: Any = None, cert: Any = None) -> Any:
        return self._route(origin(request.url))[0]

    def cert_verify(self, conn: Any, url: Any, verify: Any, cert: Any) -> None:
        """The pool's TLS context has settled this."""

    def request_url(self, request: Any, proxies: Any) -> str:
        site = origin(request.url)
        proxy = self._route(site)[1]
        forwarded = proxy and site.startswith("http:") and not proxy.lower().startswith("socks")
        return (site if forwarded else "") + quote(target(request.url))

    def build_response(self, req: Any, resp: Any) -> Any:
        return Reply(req, resp)


def _fault(error: BaseException, deadline: Deadline, timeout: float) -> Fault:
    causes = [error]
    while cause := causes[-1].__cause__ or causes[-1].__context__:
        causes.append(cause)
    root = causes[-1]
    if deadline.expired or any(isinstance(cause, TimeoutError) for cause in causes):
        return Fault(Status.TIMEOUT, f"no whole answer in {timeout:g} s")
    if isinstance(root, ssl.SSLCertVerificationError):
        return Fault(Status.SSL_ERROR, root.verify_message or "the certificate is not valid")
    if isinstance(root, ssl.SSLError):
        return Fault(Status.SSL_ERROR, (root.reason or "no secure connection").replace("_", " ").lower())
    if isinstance(root, UnicodeError | urllib3.exceptions.LocationValueError):
        return Fault(Status.INVALID_URL, "no such host name can exist")
    way = "through the proxy: " if isinstance(error, requests.exceptions.ProxyError) else ""
    return Fault(Status.CONNECTION_ERROR, way + (getattr(root, "strerror", None) or str(root))[:200])
