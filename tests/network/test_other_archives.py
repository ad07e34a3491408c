"""--from reads archives as other tools write them: their encodings, revisits, requests and containers."""

import gzip
import io
import itertools
import zipfile
import zlib

import brotli
import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st
from support.build import ORIGIN, Build
from support.site import Answer, links

from sitetrail.domain import Scope
from sitetrail.jobs.disk_source import source_on_disk
from sitetrail.model.errors import UsageError
from sitetrail.model.outcomes import Fault, NotArchived
from sitetrail.model.settings import Settings
from sitetrail.network.sources.transport import Request
from sitetrail.network.sources.warc.replay import Archive

PAGE = b"<title>Tides</title>" + b"<p>High water is at noon." * 40
HTML = "HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n"
NUMBERS = itertools.count()


def record(path, block, kind="response", day=1, **headers):
    """Written by hand, since warcio would mend what these tests need to be odd."""
    fields = {"Type": kind, "Record-ID": f"<urn:x:{next(NUMBERS)}>", "Date": date(day), "Target-URI": ORIGIN + path}
    fields |= {name.replace("_", "-"): value for name, value in headers.items()}
    lines = "".join(f"WARC-{name}: {value}\r\n" for name, value in fields.items())
    media_type = "text/html" if kind == "resource" else "application/http"
    head = f"WARC/1.0\r\n{lines}Content-Type: {media_type}\r\nContent-Length: {len(block)}\r\n\r\n"
    return gzip.compress(head.encode() + block + b"\r\n\r\n")


def date(day):
    return f"2026-03-{day:02}T10:00:00Z"


def response(path, body, *lines, head=HTML, **headers):
    return record(path, (head + "".join(f"{line}\r\n" for line in lines) + "\r\n").encode() + body, **headers)


def revisit(path, *lines, **headers):
    return response(path, b"", *lines, kind="revisit", **headers)


def request(method, path, body=b"", **headers):
    return record(path, f"{method} {path} HTTP/1.1\r\nHost: x\r\n\r\n".encode() + body, "request", **headers)


def chunked(body, size=100):
    pieces = [body[at : at + size] for at in range(0, len(body), size)]
    return b"".join(b"%X;note\r\n%b\r\n" % (len(piece), piece) for piece in pieces) + b"0\r\n\r\n"


def zipped(members, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", compression) as bundle:
        for name, content in members.items():
            bundle.writestr(name, content)
    return buffer.getvalue()


def opened(path):
    return Archive(path, Scope(Settings(seed=ORIGIN + "/")))


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    def written(*records):
        path = tmp_path_factory.getbasetemp() / "theirs.warc.gz"
        path.write_bytes(b"".join(records))
        return opened(path)

    return written


def body_of(archive, path="/", method="GET", sent=None):
    with archive.open(Request(method, ORIGIN + path, {}, sent)) as reply:
        return reply.body(1 << 20)


COMPRESSORS = {"gzip": gzip.compress, "deflate": zlib.compress, "br": brotli.compress, "zstd": zstandard.compress}


@given(st.lists(st.sampled_from(list(COMPRESSORS)), max_size=2), st.integers(0, 300), st.binary(max_size=50))
def test_any_encodings_and_chunks_are_undone(archive, codings, chunk_size, more):
    body = PAGE + more
    for coding in codings:
        body = COMPRESSORS[coding](body)
    lines = [f"Content-Encoding: {', '.join(codings).upper()}"]
    if chunk_size:
        body, lines = chunked(body, chunk_size), [*lines, "transfer-encoding: Chunked"]
    assert body_of(archive(response("/", body, *lines))) == PAGE + more


@pytest.mark.parametrize(
    ("body", "line"),
    [
        (zstandard.compress(PAGE[:9]) + zstandard.compress(PAGE[9:]), "Content-Encoding: zstd"),
        (chunked(gzip.compress(PAGE)), "Transfer-Encoding: gzip, chunked"),
        *((PAGE, f"Content-Encoding: {name}") for name in (*COMPRESSORS, "utf-8")),  # stored decoded
        (PAGE, "Transfer-Encoding: chunked"),
        (PAGE, "Content-Length: 20"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_odd_but_readable_bodies(archive, body, line):
    assert body_of(archive(response("/", body, line))) == PAGE


@pytest.mark.parametrize(
    ("body", "line"),
    [
        *((compress(PAGE)[:-9], f"Content-Encoding: {name}") for name, compress in COMPRESSORS.items()),
        *((b"\xff\x00noise" * 9, f"Content-Encoding: {name}") for name in (*COMPRESSORS, "compress")),
        (chunked(PAGE)[:-30], "Transfer-Encoding: chunked"),
        (PAGE, "Content-Length: 5000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_decoded_fails(archive, body, line):
    with pytest.raises(Fault, match=r"cut short|cannot be decoded"):
        body_of(archive(response("/", body, line)))


@pytest.mark.parametrize("coding", ["br", "zstd"])
def test_a_body_that_unpacks_past_the_limit_is_refused(archive, coding):
    with pytest.raises(Fault, match="larger than"):
        body_of(archive(response("/", COMPRESSORS[coding](bytes(1 << 22)), f"Content-Encoding: {coding}")))


def test_the_network_decodes_alike(serve, folder):
    bodies = {"zstd": zstandard.compress(PAGE), "utf-8": PAGE, "compress": b"\x1f\x9d\x90\x00"}
    pages = {f"/{name}": Answer(body, headers={"Content-Encoding": name}) for name, body in bodies.items()}
    folder.crawl(serve({"/": links(*pages)} | pages), "--retries", 0, code=4)
    assert {url: page["title"] for url, page in folder.records.items()} == {
        "/": "",
        "/zstd": "Tides",
        "/utf-8": "Tides",
    }
    assert "cannot be decoded as compress" in folder.text("failed.txt")


def test_early_hints_are_read_past(archive):
    assert body_of(archive(response("/", PAGE, head="HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n" + HTML))) == PAGE


VERSIONS = [
    response("/a", b"First", day=1, Record_ID="<urn:first>", Payload_Digest="sha1:F"),
    response("/a", gzip.compress(b"Second"), "Content-Encoding: gzip", day=2),
    response("/other", b"Other", day=3),
    revisit("/copy", day=4, Refers_To="<urn:first>", Record_ID="<urn:copy>"),
]


@pytest.mark.parametrize("is_before", [True, False])
@pytest.mark.parametrize(
    ("headers", "body"),
    [
        ({"Refers_To": "<urn:first>"}, b"First"),
        ({"Refers_To": "<urn:copy>"}, b"First"),
        ({"Payload_Digest": "sha1:F"}, b"First"),
        ({"Refers_To_Target_URI": ORIGIN + "/a", "Refers_To_Date": date(1)}, b"First"),
        ({"Refers_To_Target_URI": ORIGIN + "/a", "Payload_Digest": "md5:F", "Refers_To_Date": date(2)}, b"Second"),
        ({"Refers_To_Target_URI": ORIGIN + "/a"}, b"Second"),
        ({"Refers_To_Target_URI": f"<{ORIGIN}/a>", "Refers_To_Date": date(1)}, b"First"),
    ],
)
def test_a_revisit_finds_its_original(archive, headers, body, is_before):
    again = revisit("/b", day=9, **headers)
    assert body_of(archive(again, *VERSIONS) if is_before else archive(*VERSIONS, again), "/b") == body


@pytest.mark.parametrize(
    "headers",
    [{}, {"Payload_Digest": "sha1:X"}, {"Refers_To_Target_URI": ORIGIN + "/a", "Refers_To_Date": date(5)}],
)
def test_a_revisit_without_its_original_gets_no_other_body(archive, headers):
    with pytest.raises(NotArchived):
        body_of(archive(*VERSIONS, revisit("/b", day=9, **headers)), "/b")


def test_a_revisit_has_its_own_head_unless_it_says_not_modified(archive):
    theirs = archive(
        *VERSIONS,
        revisit("/b", "X-Robots-Tag: noindex", day=9, Payload_Digest="sha1:F"),
        revisit("/a", head="HTTP/1.1 304 Not Modified\r\n", day=9),
        revisit("/moved", "Location: /a", head="HTTP/1.1 301 Moved\r\n", Payload_Digest="sha1:EMPTY"),
    )
    with theirs.open(Request("GET", ORIGIN + "/b", {})) as reply:
        assert reply.headers["x-robots-tag"] == "noindex"
    with theirs.open(Request("GET", ORIGIN + "/moved", {})) as reply:
        assert (reply.status, reply.location) == (301, "/a")
    assert body_of(theirs, "/a") == b"Second"


@pytest.mark.parametrize(("method", "sent"), [("HEAD", b""), ("POST", b"q=1"), ("POST", b""), ("OPTIONS", b"")])
@pytest.mark.parametrize("link", ["request names answer", "answer names request", "none"])
@pytest.mark.parametrize("is_request_first", [True, False])
def test_only_the_answer_to_a_get_is_the_page(archive, method, sent, link, is_request_first):
    def exchange(method, sent, body, day):
        of_request, of_answer = {"Record_ID": f"<urn:q{day}>"}, {"Record_ID": f"<urn:a{day}>"}
        if link == "request names answer":
            of_request["Concurrent_To"] = of_answer["Record_ID"]
        if link == "answer names request":
            of_answer["Concurrent_To"] = of_request["Record_ID"]
        pair = [request(method, "/", sent, **of_request), response("/", body, day=day, **of_answer)]
        return pair if is_request_first else pair[::-1]

    theirs = archive(*exchange("GET", b"", PAGE, 1), *exchange(method, sent, b"Other", 2))
    assert body_of(theirs) == PAGE
    assert body_of(theirs, "/", method, sent) == b"Other"


@pytest.mark.parametrize("link", [{}, {"Concurrent_To": "<urn:q>"}])
def test_a_request_is_not_taken_for_that_of_the_page_before_it(archive, link):
    post = request("POST", "/", b"q=1", Record_ID="<urn:q>")
    theirs = archive(response("/", PAGE), post, response("/", b"Other", day=2, **link))
    assert (body_of(theirs), body_of(theirs, "/", "POST", b"q=1")) == (PAGE, b"Other")


def test_a_head_is_known_by_its_missing_body_but_an_empty_page_is_a_page(archive):
    assert body_of(archive(response("/", PAGE), response("/", b"", "Content-Length: 900"))) == PAGE
    assert body_of(archive(response("/", PAGE), response("/", b"", "Content-Length: 0"))) == b""


def test_a_resource_is_a_page_unless_there_is_a_response(archive):
    theirs = archive(response("/", PAGE), record("/", b"Drawn", "resource"), record("/a", b"Kept", "resource"))
    assert (body_of(theirs), body_of(theirs, "/a")) == (PAGE, b"Kept")


def test_damage_is_said(archive, caplog):
    archive(response("/", PAGE), b"noise\r\n\r\n", response("/a", PAGE))
    assert "is damaged or cut short" in caplog.text


NEWER = response("/", links("/a").encode()) + response("/a", PAGE, day=2)
OLDER = response("/a", b"<title>Old</title>", day=1)
WACZ = {"datapackage.json": "{}", "archive/1.warc.gz": NEWER, "archive/2.warc": gzip.decompress(OLDER)}


@pytest.mark.parametrize(
    ("source", "files"),
    [
        ("site.wacz", {"site.wacz": zipped(WACZ)}),
        ("site.wacz", {"site.wacz": zipped(WACZ, zipfile.ZIP_DEFLATED)}),
        ("site.wacz", {"site.wacz": zipped({"one.wacz": zipped(WACZ)})}),
        ("", {"job/warcs/1.warc.gz.open": NEWER, "job/warcs/2.warc.gz": OLDER, "job/crawl.log": "text"}),
        ("", {"site.wacz": zipped(WACZ)}),
        ("", {"1.warc.gz": NEWER, "._1.warc.gz": b"\0\5\26\7Mac OS X"}),
    ],
    ids=["stored", "deflated", "nested", "folder", "folder of a WACZ", "copied on a Mac"],
)
def test_a_wacz_or_a_folder_gives_the_latest_of_all_its_files(tmp_path, folder, source, files):
    theirs = Build(tmp_path / "theirs", files)
    folder.crawl(theirs, "--from", theirs.path / source)
    assert folder.records["/a"]["title"] == "Tides"
    folder.resume()
    assert folder.records["/a"]["title"] == "Tides"


@pytest.mark.parametrize(
    ("names", "is_archive"),
    [
        (["index.html", "site.warc.gz"], False),
        (["en/index.html", "downloads/site.warc.gz"], False),
        (["report.html", "archive.warc.gz"], True),
        (["archive/1.warc.gz", "pages/pages.jsonl"], True),
    ],
)
def test_a_built_site_may_offer_an_archive(tmp_path, names, is_archive):
    Build(tmp_path, dict.fromkeys(names, ""))
    assert Settings(from_=source_on_disk(str(tmp_path))).source.is_recording is is_archive


@pytest.mark.parametrize(("content", "message"), [(b"<html>", "as a WACZ"), (zipped({"a.txt": ""}), "holds no WARC")])
def test_a_wacz_that_is_none_is_refused(tmp_path, content, message):
    (tmp_path / "site.wacz").write_bytes(content)
    with pytest.raises(UsageError, match=message):
        opened(tmp_path / "site.wacz")
