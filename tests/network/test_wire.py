"""On the wire, do as browsers do."""

import io
import json
import socket
import ssl
import threading
from http.client import HTTPException

import pytest
import trustme
from hypothesis import given
from hypothesis import strategies as st
from support.command import run
from support.site import Answer, Raw, links, redirect, text, urlset

from sitetrail.model.answers import Answer as Stored
from sitetrail.model.settings import Settings
from sitetrail.network.client import conditions
from sitetrail.network.sources import connections, guard
from sitetrail.network.sources.connections import Dialler, read_head
from sitetrail.network.sources.guard import Guard
from sitetrail.network.sources.http import Http

OK = b"HTTP/1.1 200 OK\r\n"
HTML = b"Content-Type: text/html\r\n"

names = st.from_regex(r"[A-Za-z][A-Za-z0-9-]{0,12}", fullmatch=True)
values = st.text(st.characters(min_codepoint=32, max_codepoint=255), max_size=30).map(lambda value: value.strip(" "))
junk = st.lists(st.from_regex(r"[!-9;-~][ -9;-~]{0,12}", fullmatch=True), max_size=2)


@given(st.lists(st.tuples(junk, names, values), max_size=6), st.sampled_from(["\r\n", "\n"]), st.integers(100, 999))
def test_every_header_is_read_whatever_stands_between(headers, end, status):
    lines = [line for others, name, value in headers for line in (*others, f"{name}: {value}")]
    stream = io.BytesIO(end.join([f"HTTP/1.1 {status}", *lines, "", "body"]).encode("latin-1"))
    assert read_head(stream) == (1, status, [(name, value) for _, name, value in headers])
    assert stream.read() == b"body"


@given(st.lists(st.sampled_from([b"\r", b"\n", b":", b" ", b"\t", b"a", b"\0", b"\xff", OK])).map(b"".join))
def test_a_head_is_whole_or_refused(rest):
    if b"\n\n" in (b"\n" + rest).replace(b"\r\n", b"\n"):
        assert read_head(io.BytesIO(OK + rest))[1] == 200
    else:
        with pytest.raises(HTTPException):
            read_head(io.BytesIO(OK + rest))


def test_odd_heads_that_browsers_take(serve, folder):
    odd = {
        "/malformed": OK + b"Powered by hamsters\r\nX Y: z\r\n" + HTML + b"\r\nRead",
        "/folded": OK + b"Content-Type:\r\n\ttext/html\r\n\r\nRead",
        "/late": b"\r\n" + OK + HTML + b"\r\nRead",
        "/doubled": OK + HTML + b"Content-Length: 4, 4\r\n\r\nRead, and no more",
    }
    folder.crawl(serve({"/": links(*odd)} | {path: Raw([answer]) for path, answer in odd.items()}))
    assert [folder.records[path]["text"] for path in odd] == ["Read"] * 4


def test_a_raw_location_keeps_its_last_byte(serve, folder):
    site = serve({"/": links("/a"), "/a": Raw(["HTTP/1.1 301 Moved\r\nLocation: /voilà\r\n\r\n".encode()])})
    folder.crawl(site)
    assert site.asked[-1] == "/voil%C3%A0"


def test_a_connection_that_the_server_gave_up_uses_no_retry(serve, folder):
    site = serve({"/": links("/a"), "/a": [Raw(), "A"]})
    folder.crawl(site, "--retries", 0, "-w", 1)
    assert folder.records["/a"]["attempts"] == 1


@pytest.mark.parametrize(
    ("head", "forwards"),
    [
        ('<meta http-equiv=refresh content="0; url=/b">', True),
        ('<meta http-equiv=refresh content="5; url=/a">', False),
        ("<meta http-equiv=refresh content=5>", False),
        ('<noscript><meta http-equiv=refresh content="0; url=/b"></noscript>', False),
    ],
)
def test_only_a_refresh_that_leads_away_is_a_forward(serve, folder, head, forwards):
    folder.crawl(serve({"/a": head + "<p>A", "/b": "B"}), seed="/a")
    assert json.loads(folder.lines("state/outlines.jsonl")[0]).get("forwards", False) == forwards


def test_a_canonical_url_may_come_as_a_header(serve, folder):
    folder.crawl(serve({"/": Answer("Home", headers={"Link": '</a.css>; rel=preload, </start>; rel="canonical"'})}))
    assert folder.records["/"]["canonical"] == "/start"


@pytest.mark.parametrize(("arguments", "asked"), [([], ["/map.xml"]), (["--no-external"], [])])
def test_a_sitemaps_redirect_to_another_host(serve, folder, arguments, asked):
    other = serve({"/map.xml": urlset()})
    folder.crawl(serve({"/": "Home", "/sitemap.xml": redirect(other.origin + "/map.xml")}), *arguments)
    assert other.asked == asked


@pytest.mark.parametrize(("agent", "applies"), [("site", False), ("trail", False), ("SiteTrail/2", True)])
def test_a_robots_group_applies_by_our_whole_name(serve, folder, agent, applies):
    folder.crawl(serve({"/": links("/a"), "/robots.txt": text(f"User-agent: {agent}\nDisallow: /a")}))
    assert folder.skipped == ({"/a": "robots"} if applies else {})


def test_an_etag_that_apache_has_marked_is_sent_in_both_forms():
    assert conditions(Stored("", etag='W/"5e-gzip"')) == {"If-None-Match": 'W/"5e-gzip", W/"5e"'}
    assert conditions(Stored("", etag='"gzip-5e"')) == {"If-None-Match": '"gzip-5e"'}


def test_a_name_under_localhost_is_this_machine(serve, tmp_path):
    site = serve({"/": "Home"})
    assert "delay 0 s" in run(f"http://shop.localhost:{site.server_port}/", cwd=tmp_path).said
    assert site.asked == ["/"]


def test_a_dead_address_is_tried_once(monkeypatch):
    dialled, names = [], {"a.test": ["fd00::a", "10.0.0.1"], "b.test": ["fd00::b", "10.0.0.2"]}

    def connect(address, *_, **__):
        dialled.append(address[0])
        if ":" in address[0]:
            raise TimeoutError

    monkeypatch.setattr(connections, "create_connection", connect)
    dialler = Dialler(Guard(Settings(seed="http://a.test/"), names.get))
    for host in ("a.test", "a.test", "b.test"):
        dialler.connect(host, 80, float("inf"), None)
    assert dialled == ["fd00::a", "10.0.0.1", "10.0.0.1", "10.0.0.2"]


def test_through_a_proxy_a_lookup_that_hangs_is_not_waited_for(monkeypatch):
    asked, answered, go_on = [], [], threading.Event()

    def resolve(host):
        asked.append(host)
        answered.append(go_on.wait(60))
        return []

    monkeypatch.setattr(guard, "_SECONDS_FOR_A_NAME", 0.2)
    hanging = Guard(Settings(seed="http://a.test/"), resolve)
    for _ in range(3):
        hanging.check_name("a.test")
    assert asked == ["a.test"] and not answered
    go_on.set()


def test_a_socks_proxy_is_used(serve, folder):
    site, proxy, wanted = serve({}), serve({"/": "Through"}), []
    accept = proxy.get_request

    def shake_hands():
        connection, address = accept()
        connection.recv(16)
        connection.sendall(b"\5\0")
        wanted.append(int.from_bytes(connection.recv(300)[-2:]))
        connection.sendall(b"\5\0\0\1" + socket.inet_aton("127.0.0.1") + b"\0\0")
        return connection, address

    proxy.get_request = shake_hands
    folder.crawl(site, env={"http_proxy": proxy.origin.replace("http", "socks5h")})
    assert folder.records["/"]["text"] == "Through" and set(wanted) == {site.server_port} and not site.requests


def test_without_its_library_a_socks_proxy_says_what_to_install(serve, folder, tmp_path):
    (tmp_path / "socks.py").write_text("raise ImportError")
    env = {"http_proxy": serve({}).origin.replace("http", "socks5h"), "PYTHONPATH": str(tmp_path)}
    assert "pip install PySocks" in folder.crawl(serve({}), env=env, code=2).said


@pytest.fixture
def authority(tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.trusted = {"REQUESTS_CA_BUNDLE": str(tmp_path / "ca.pem")}
    return authority


def presenting(certificate):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    certificate.configure_cert(context)
    return context


def test_a_server_that_offers_only_rsa_key_exchange(serve, folder, authority):
    context = presenting(authority.issue_cert("127.0.0.1", key_type=trustme.KeyType.RSA))
    context.maximum_version = ssl.TLSVersion.TLSv1_2
    context.set_ciphers("AES256-GCM-SHA384")
    folder.crawl(serve({"/": "Old"}, tls=context), env=authority.trusted)
    assert folder.statuses == {"/": "200"}


def test_certificates_are_not_judged_more_strictly_than_by_browsers(monkeypatch):
    strict = ssl.create_default_context()
    strict.verify_flags |= ssl.VERIFY_X509_STRICT  # as from Python 3.13 on
    monkeypatch.setattr("urllib3.util.create_urllib3_context", lambda **_: strict)
    assert not Http(Settings(), None)._tls.verify_flags & ssl.VERIFY_X509_STRICT


def test_a_missing_intermediate_is_named_and_leaves_a_link_unverified(serve, folder, authority, tmp_path):
    certificate = authority.create_child_ca().issue_cert("127.0.0.1")
    alone = trustme.LeafCert(certificate.private_key_pem.bytes(), certificate.cert_chain_pems[0].bytes(), [])
    incomplete = serve({"/": ""}, tls=presenting(alone))
    misnamed = serve({"/": ""}, tls=presenting(authority.issue_cert("elsewhere.test")))
    assert "intermediate certificate" in run(incomplete.url, cwd=tmp_path, env=authority.trusted, code=3).said
    result = folder.crawl(serve({"/": links(incomplete.url, misnamed.url)}), "--check", env=authority.trusted, code=1)
    assert folder.broken == [(misnamed.url, "SSL_ERROR", "/")] and "1 unverified" in result.said


def test_an_https_proxy_is_verified_against_the_users_bundle(serve, folder, authority):
    site = serve({})
    proxy = serve({site.url: "Forwarded"}, tls=presenting(authority.issue_cert("127.0.0.1")))
    folder.crawl(site, env={"http_proxy": proxy.origin}, code=3)
    assert not proxy.requests
    folder.resume(env=authority.trusted | {"http_proxy": proxy.origin})
    assert folder.records["/"]["text"] == "Forwarded"
