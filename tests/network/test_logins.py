"""Credentials, TLS and proxies, against real local servers."""

import base64
import select
import socket
import ssl
import threading
from socketserver import StreamRequestHandler, ThreadingTCPServer

import pytest
import trustme
from support.command import run
from support.site import links, redirect

from sitetrail.domain import Policy
from sitetrail.model.outcomes import Source
from sitetrail.model.settings import Settings
from sitetrail.network.client import Client, Fetch

SECRET = "s3cret"


@pytest.fixture(scope="module")
def tls(tmp_path_factory):
    """A server's context, and the environment in which it is trusted."""
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    bundle = tmp_path_factory.mktemp("tls") / "ca.pem"
    authority.cert_pem.write_to_path(bundle)
    return context, {"REQUESTS_CA_BUNDLE": str(bundle)}


def test_secrets_go_to_the_site_alone_and_into_no_file(serve, folder, tmp_path):
    other = serve({"/a": "", "/b": ""})
    site = serve({"/": links(other.origin + "/a", "/out"), "/out": redirect(other.origin + "/b")})
    jar = f"# Netscape\r\n\r\n#HttpOnly_127.0.0.1\tFALSE\t/\tFALSE\t0\tsession\t{SECRET}\r\n"
    (tmp_path / "cookies.txt").write_text(jar, "utf-8-sig", newline="")
    seed = site.url.replace("//", f"//me:{SECRET}@")
    arguments = "-p", folder.path, "-H", f"X-Token: {SECRET}", "--cookies", "cookies.txt", "--check", "-v"
    result = run(seed, *arguments, cwd=tmp_path)
    sent, login = site.request("/out").headers, base64.b64encode(f"me:{SECRET}".encode()).decode()
    assert (sent["Authorization"], sent["X-Token"], sent["Cookie"]) == (f"Basic {login}", SECRET, f"session={SECRET}")
    assert sorted(other.asked) == ["/a", "/b"]
    assert not any(r.headers[name] for r in other.requests for name in ("Authorization", "X-Token", "Cookie"))
    assert not any(folder.holds(secret) or secret in result.said for secret in (SECRET, login))


def test_a_resume_does_not_go_on_logged_out(serve, folder):
    site = serve({"/": links("/a")})
    folder.crawl(site, "-H", f"X-Token: {SECRET}", "--max-pages", 1)
    assert "X-Token" in folder.resume(code=2).said
    assert site.asked == ["/"]
    folder.resume("-H", "x-token: new")
    assert site.request("/a").headers["X-Token"] == "new"


def test_secrets_never_go_from_https_to_http():
    settings = Settings(seed="https://site.test/", header=[f"X-Token: {SECRET}"])
    client = Client(settings, Policy(settings), None)
    sent = [
        client.headers_for(url, Fetch(Source.REDIRECT))[0] for url in ("https://www.site.test/", "http://site.test/")
    ]
    assert ["X-Token" in headers for headers in sent] == [True, False]


@pytest.mark.parametrize(
    "line", ["127.0.0.1 \tFALSE\t/\tFALSE\t-1\tid \t 1", "127.0.0.1  false  /  false  4000000000.5  id  1"]
)
def test_a_cookie_file_as_it_is_pasted(serve, folder, tmp_path, line):
    site = serve({"/": "home"})
    (tmp_path / "cookies.txt").write_text(line)
    folder.crawl(site, "--cookies", "cookies.txt")
    assert site.request("/").headers["Cookie"] == "id=1"


def test_a_bad_cookie_file_names_its_line(serve, folder, tmp_path):
    (tmp_path / "cookies.txt").write_text(f"# comment\nsession={SECRET}\n")
    said = folder.crawl(serve({}), "--cookies", "cookies.txt", code=2).said
    assert "line 2" in said and SECRET not in said


def test_tls_is_verified(serve, folder, tls):
    site = serve({"/": "Secure"}, tls=tls[0])
    assert "--insecure" in folder.crawl(site, code=3).said
    assert not site.requests
    folder.resume(env=tls[1])
    assert folder.statuses == {"/": "200"}


def test_insecure_has_to_be_given_each_time(serve, folder, tls):
    assert "Warning" not in folder.crawl(serve({"/": "Secure"}, tls=tls[0]), "--insecure").said
    assert folder.statuses == {"/": "200"}
    assert "--insecure" in folder.resume(code=2).said


def test_a_seed_that_redirects_to_https_stays_in_its_folder(serve, folder, tls):
    site = serve({"/a": "A"})
    secure = site.origin.replace("http:", "https:")
    site.pages["/"] = [redirect(secure + "/", 301), links("/a")]
    accept = site.get_request

    def either_protocol():
        connection, address = accept()
        is_handshake = connection.recv(1, socket.MSG_PEEK) == b"\x16"
        return tls[0].wrap_socket(connection, server_side=True) if is_handshake else connection, address

    site.get_request = either_protocol
    folder.crawl(site, env=tls[1])
    assert folder.statuses == {"/": "301", secure + "/": "200", secure + "/a": "200"}


def test_a_plain_proxy(serve, folder):
    site = serve({})
    proxy = serve({site.url: links("/a%7e|"), site.origin + "/a%7e|": "Forwarded"})
    folder.crawl(site, env={"http_proxy": proxy.origin.replace("//", f"//me:{SECRET}@")})
    assert folder.content["/a%7e|"]["body_text"] == "Forwarded"
    assert proxy.request(site.url).headers["Proxy-Authorization"].startswith("Basic ")
    assert not site.requests and not folder.holds(SECRET)


def test_no_proxy(serve, folder):
    proxy = serve({})
    folder.crawl(serve({"/": "Direct"}), env={"http_proxy": proxy.origin, "no_proxy": "127.0.0.1"})
    assert folder.statuses == {"/": "200"} and not proxy.requests


def test_a_tunnel_through_a_proxy(serve, folder, tls):
    site, tunnels = serve({"/": "Tunnelled"}, tls=tls[0]), []

    class Tunnel(StreamRequestHandler):
        def handle(self):
            tunnels.append(self.rfile.readline().decode())
            while self.rfile.readline().strip():
                pass
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            with socket.create_connection(site.server_address) as far:
                ends = {self.connection: far, far: self.connection}
                while data := (ready := select.select(ends, [], [])[0][0]).recv(1 << 16):
                    ends[ready].sendall(data)

    with ThreadingTCPServer(("127.0.0.1", 0), Tunnel) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        folder.crawl(site, env=tls[1] | {"https_proxy": f"http://127.0.0.1:{proxy.server_address[1]}"})
        proxy.shutdown()
    assert tunnels[0].startswith(f"CONNECT 127.0.0.1:{site.server_port}")
    assert folder.content["/"]["body_text"] == "Tunnelled"
