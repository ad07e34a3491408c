"""Translates between the addresses of a site and those of a preview server that stands in for it."""

from urllib.parse import urlsplit

_NAMES_OF_THIS_MACHINE = ("localhost", "127.0.0.1", "0.0.0.0", "[::1]")


class Preview:
    """The server's origin stands for the site's. Its path, if it has one, stands for the seed's folder.

    With the seed https://example.com/docs/, the page /docs/a is asked for as http://localhost:4000/docs/a from the
    server http://localhost:4000/, and as http://localhost:4000/pr-7/a from the server http://localhost:4000/pr-7/.
    """

    def __init__(self, server_folder: str, site_folder: str, *, is_loopback: bool) -> None:
        server = urlsplit(server_folder)
        self._server_folder = server_folder
        self._site_folder = _origin(site_folder) + "/" if server.path == "/" else site_folder
        names = [_origin(server_folder) + "/"]
        if is_loopback and server.port:  # a development server links to itself by whichever name it likes
            names += [f"{server.scheme}://{host}:{server.port}/" for host in _NAMES_OF_THIS_MACHINE]
        self._server_names = tuple(names)

    def as_asked(self, url: str) -> str:
        return _moved(url, self._site_folder, self._server_folder)

    def as_real(self, url: str) -> str:
        if not url.startswith(self._server_names):
            return url
        return _moved(url, self._server_folder, self._site_folder)


def _moved(url: str, from_folder: str, to_folder: str) -> str:
    """A URL outside the folder keeps its path, and changes only its origin."""
    path = url.removeprefix(_origin(url))
    folder_path = from_folder.removeprefix(_origin(from_folder))
    if path.startswith(folder_path):
        return to_folder + path.removeprefix(folder_path)
    return _origin(to_folder) + path


def _origin(url: str) -> str:
    return "/".join(url.split("/", 3)[:3])
