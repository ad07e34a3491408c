"""The transport that asks real servers, through requests. Every low-level error becomes a `Fault` here."""

import os
import ssl
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property, lru_cache, partial
from typing import Any, cast
from urllib.parse import quote
from weakref import WeakSet

import requests
import urllib3
from requests.adapters import HTTPAdapter
from requests.utils import DEFAULT_CA_BUNDLE_PATH, get_environ_proxies, select_proxy
from urllib3.util.request import ACCEPT_ENCODING

from sitetrail.domain import host_and_port, origin, target
from sitetrail.model.errors import UsageError
from sitetrail.model.outcomes import Fault, Status, Trouble
from sitetrail.model.settings import Settings
from sitetrail.network.sources.connections import Connection, Deadlines, Dialler, Exchange
from sitetrail.network.sources.guard import Guard
from sitetrail.network.sources.transport import Fields, Reply, Request, is_text_type

_WORTH_DRAINING = 1 << 16  # an unwanted body up to this size costs less than a new connection
_ORIGINS_KEPT_OPEN = 64
_STALE_CONNECTIONS = 3
_NETWORK_ERRORS = (OSError, ValueError, urllib3.exceptions.HTTPError)  # requests' own are OSErrors
_BROWSERS_CIPHERS = "ECDHE+AESGCM:ECDHE+CHACHA20:ECDHE+AES:DHE+AES:RSA+AESGCM:RSA+AES:!aNULL:!PSK"
_ISSUER_NOT_FOUND = (20, 21)  # OpenSSL's X509_V_ERR codes


class Http(HTTPAdapter):
    """The threads share this adapter and its pools, which are thread-safe. A Session is not."""

    is_local, has_robots = False, True

    def __init__(self, settings: Settings, guard: Guard) -> None:
        super().__init__(pool_maxsize=settings.workers, pool_connections=_ORIGINS_KEPT_OPEN)
        self._settings, self._guard, self._dialler = settings, guard, Dialler(guard)
        self._deadlines = Deadlines()
        self._pools: WeakSet[urllib3.HTTPConnectionPool] = WeakSet()
        self._timeout: Any = urllib3.Timeout(settings.timeout, settings.timeout, settings.timeout)
        self._route = lru_cache(_ORIGINS_KEPT_OPEN)(self._find_route)

    @contextmanager
    def open(self, request: Request) -> Iterator[Reply]:
        exchange = Exchange(self._settings.timeout)
        self._deadlines.add(exchange)
        try:
            raw = self._send(request, exchange)
            try:
                read = _body_reader(raw, exchange.fields)
                reply = Reply(request.url, raw.status, exchange.fields, read, raw.length_remaining)
                yield reply
                reply.received = raw.tell()
                if exchange.expired:  # a cut connection looks like the end of a body without a length
                    raise TimeoutError
            finally:
                _finish(raw)
        except _NETWORK_ERRORS as error:
            raise _fault(error, exchange, self._settings.timeout) from None
        finally:
            self._deadlines.remove(exchange)

    def close(self) -> None:
        self._deadlines.close()
        for pool in list(self._pools):  # urllib3 would leave their sockets to the garbage collector
            pool.close()
        super().close()

    def _send(self, request: Request, exchange: Exchange) -> urllib3.HTTPResponse:
        _, proxy = self._route(origin(request.url))
        if proxy:  # then we make no connection to the host whose address the guard could check
            self._guard.check_name(host_and_port(request.url)[0])
        prepared: Any = requests.PreparedRequest()  # by hand, because `Request.prepare` re-quotes the URL
        prepared.method, prepared.url, prepared.body = request.method, request.url, request.body
        prepared.headers = {"Accept-Encoding": ACCEPT_ENCODING, **request.headers}
        if request.body is not None:
            prepared.headers["Content-Length"] = str(len(request.body))

        def send() -> urllib3.HTTPResponse:
            response: Any = self.send(prepared, stream=True, timeout=self._timeout)  # see `build_response`
            return cast(urllib3.HTTPResponse, response)

        if request.body is None:  # a server may close an idle connection just as we reuse it
            for _ in range(_STALE_CONNECTIONS):
                try:
                    return send()
                except requests.ConnectionError:
                    if not exchange.was_stale:
                        raise
        return send()

    def _find_route(self, origin_: str) -> tuple[urllib3.HTTPConnectionPool, str | None]:
        """The pool and proxy of an origin. requests would read the environment anew for every request."""
        request = requests.PreparedRequest()
        request.url = origin_ + "/"
        proxies = get_environ_proxies(request.url)
        proxy = select_proxy(request.url, proxies)
        try:
            pool: Any = super().get_connection_with_tls_context(request, not self._settings.insecure, proxies)
        except ValueError as error:
            if not proxy:
                raise
            # Without its address, which may hold a password.
            cause = "pip install PySocks" if "dependencies for SOCKS" in str(error) else type(error).__name__
            raise UsageError(f"the proxy that the environment names cannot be used: {cause}") from None
        # The pool's own class of connection knows TLS and proxies. Ours adds the guard and the deadline.
        plain = type(pool).ConnectionCls
        bases = (Connection,) if issubclass(Connection, plain) else (Connection, plain)
        pool.ConnectionCls = type(plain.__name__, bases, {"dialler": None if proxy else self._dialler})
        self._pools.add(pool)
        return pool, proxy

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        """Shared, because loading the certificates takes longer than a handshake."""
        checks = ssl.CERT_NONE if self._settings.insecure else ssl.CERT_REQUIRED
        context = urllib3.util.create_urllib3_context(cert_reqs=checks, ciphers=_BROWSERS_CIPHERS)
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # it refuses certificates that browsers accept
        if self._settings.insecure:
            return context
        bundle = os.environ.get("REQUESTS_CA_BUNDLE") or os.environ.get("CURL_CA_BUNDLE") or DEFAULT_CA_BUNDLE_PATH
        try:
            if os.path.isdir(bundle):
                context.load_verify_locations(capath=bundle)
            else:
                context.load_verify_locations(cafile=bundle)
        except OSError as error:
            raise UsageError(f"cannot read the certificates in {bundle}: {error.strerror}") from None
        return context

    # The hooks that HTTPAdapter.send calls.

    def build_connection_pool_key_attributes(self, request: Any, verify: Any, cert: Any = None) -> Any:
        host, options = super().build_connection_pool_key_attributes(request, verify, cert)
        if host["scheme"] == "https":
            options = {**options, "ssl_context": self._tls}
        return host, options

    def proxy_manager_for(self, proxy: str, **options: Any) -> Any:
        if proxy.lower().startswith("https:"):
            options |= {"proxy_ssl_context": self._tls, "ssl_context": self._tls}
        return super().proxy_manager_for(proxy, **options)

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
        """urllib3's response is all that we need, and requests' wrapper takes time to make."""
        return resp


def _body_reader(raw: urllib3.HTTPResponse, fields: Fields) -> Callable[[int], bytes]:
    """`raw` has only the headers that frame the body, and `fields` has them all."""
    if "content-encoding" not in raw.headers:
        return partial(_read, raw)
    from sitetrail.network.sources import decoding

    codings = raw.headers["content-encoding"]
    if decoding.is_known_to_urllib3(codings):
        return partial(decoding.read_decoded, raw)
    content_type = next((value for name, value in fields if name.lower() == "content-type"), "")
    is_text = is_text_type(content_type.lower())
    return decoding.decoded(partial(_read, raw), codings, is_text=is_text)


def _read(raw: urllib3.HTTPResponse, size: int) -> bytes:
    return b"" if raw.length_remaining == 0 else raw.read(size, decode_content=False)


def _finish(raw: urllib3.HTTPResponse) -> None:
    """Give the connection back, for reuse if the rest of the body is short enough to read past."""
    if not raw.isclosed():
        if raw.length_remaining is not None and raw.length_remaining <= _WORTH_DRAINING:
            with suppress(*_NETWORK_ERRORS, RuntimeError):
                raw.read(decode_content=False)
        raw.close()
    raw.release_conn()


def _fault(error: BaseException, exchange: Exchange, timeout: float) -> Fault:
    """requests and urllib3 wrap each other's errors, so the innermost one says what happened."""
    causes = [error]
    while earlier := causes[-1].__cause__ or causes[-1].__context__:
        causes.append(earlier)
    root = causes[-1]
    if exchange.expired or any(isinstance(cause, TimeoutError) for cause in causes):
        return Fault(Status.TIMEOUT, f"no whole answer in {timeout:g} s")
    if isinstance(root, ssl.SSLCertVerificationError):
        if root.verify_code in _ISSUER_NOT_FOUND:
            cause = "an intermediate certificate is missing, or its authority is unknown"
            return Fault(Status.SSL_ERROR, cause, Trouble.INCOMPLETE_CHAIN)
        return Fault(Status.SSL_ERROR, root.verify_message or "the certificate is not valid", Trouble.CERTIFICATE)
    if isinstance(root, ssl.SSLError):
        return Fault(Status.SSL_ERROR, (root.reason or "no secure connection").replace("_", " ").lower())
    if isinstance(root, UnicodeError | urllib3.exceptions.LocationValueError):
        return Fault(Status.INVALID_URL, "no such host name can exist")
    way = "through the proxy: " if isinstance(error, requests.exceptions.ProxyError) else ""
    return Fault(Status.CONNECTION_ERROR, way + (getattr(root, "strerror", None) or str(root))[:200])
