"""The transport that asks a preview server in the site's place."""

from collections.abc import Iterator
from contextlib import contextmanager

from msgspec.structs import replace

from sitetrail.domain import Scope, web_url
from sitetrail.network.sources.transport import Reply, Request, Transport


class PreviewServer:
    """Requests go out with the server's address, and redirects come back with the site's."""

    is_local, has_robots = False, True

    def __init__(self, http: Transport, scope: Scope) -> None:
        self._http, self._scope = http, scope

    @contextmanager
    def open(self, request: Request) -> Iterator[Reply]:
        asked, headers = self._scope.as_asked(request.url), request.headers
        if "Referer" in headers:
            headers = headers | {"Referer": self._scope.as_asked(headers["Referer"])}
        with self._http.open(replace(request, url=asked, headers=headers)) as reply:
            reply.url = request.url
            location, mark, fragment = reply.location.partition("#")
            if location and (url := web_url(location, asked)):
                reply.headers["location"] = self._scope.as_real(url) + mark + fragment
            yield reply
