"""--warc keeps a site's answers, and --from reads them again with no request."""

import gzip
import io
import tracemalloc
from collections import Counter
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.command import Folder, finish, wait_until
from support.site import Answer, links, redirect, text, tree
from warcio.archiveiterator import ArchiveIterator
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from sitetrail.domain import Scope
from sitetrail.model.errors import UsageError
from sitetrail.model.outcomes import Fault, NotArchived
from sitetrail.model.settings import Settings
from sitetrail.network.sources.transport import Request
from sitetrail.network.sources.warc.files import WarcFile
from sitetrail.network.sources.warc.index import index
from sitetrail.network.sources.warc.replay import Archive

ORIGIN = "https://site.test"
ARCHIVE = "archive.warc.gz"


def answers_in(folder):
    """As warcio reads them, with their digests checked."""
    with (folder / ARCHIVE).open("rb") as file:
        records = (r for r in ArchiveIterator(file, check_digests="raise") if r.rec_type == "response")
        answers = [(folder.short(r.rec_headers["WARC-Target-URI"]), r.content_stream().read()) for r in records]
    assert max(Counter(url for url, _ in answers).values(), default=1) == 1
    return {url: body for url, body in answers if url not in ("/robots.txt", "/sitemap.xml")}


def record(path, body=b"", status="200 OK", headers=(), kind="response", is_compressed=True, **warc_headers):
    """As another tool writes one."""
    writer = WARCWriter(buffer := io.BytesIO(), gzip=is_compressed)
    http = StatusAndHeaders(status, [("Content-Type", "text/html"), *headers], "HTTP/1.1")
    more = {name.replace("_", "-"): value for name, value in warc_headers.items()}
    details = {"payload": io.BytesIO(body), "length": len(body), "http_headers": http, "warc_headers_dict": more}
    writer.write_record(writer.create_warc_record(ORIGIN + path, kind, **details))
    return buffer.getvalue()


@pytest.fixture
def archive(tmp_path):
    def written(*records):
        (tmp_path / ARCHIVE).write_bytes(b"".join(records))
        return Archive(tmp_path / ARCHIVE, Scope(Settings(seed=ORIGIN + "/")))

    return written


def body_of(archive, path):
    with archive.open(Request("GET", ORIGIN + path, {})) as reply:
        return reply.body(1 << 20)


def test_every_answer_is_kept_once_and_no_secret(serve, folder):
    home = links("/old", "/a", "/gone", "/file") + "<img src=/logo>"
    pages = {"/": Answer(home, headers={"Set-Cookie": "id=s3cret", "X-Key": "s3cret"}), "/old": redirect("/a")}
    pages |= {
        "/a": Answer(gzip.compress(b"A"), headers={"Content-Encoding": "gzip"}),
        "/file": text("F"),
        "/logo": text("L"),
    }
    secrets = "-H", "Authorization: Bearer s3cret", "-H", "X-Key: s3cret"
    folder.crawl(serve(pages), "--warc", "--check", *secrets, code=1)
    kept = {"/": home.encode(), "/old": b"", "/a": b"A", "/gone": b"Not found", "/file": b"F", "/logo": b"L"}
    assert answers_in(folder) == kept
    assert b"s3cret" not in gzip.decompress((folder / ARCHIVE).read_bytes())


def test_it_is_valid_after_a_kill_and_whole_after_resuming(serve, folder):
    site = serve(tree(60, wait=0.01))
    process = folder.start(site, "--warc", "-w", 2)
    wait_until(lambda: len(site.asked) > 25)
    process.kill()
    finish(process, None)
    assert answers_in(folder).keys() <= site.pages.keys()
    folder.resume()
    assert answers_in(folder).keys() == site.pages.keys()


def test_after_a_refresh_it_holds_the_whole_site_as_it_is_now(serve, folder):
    site = serve({"/": links("/same", "/edited"), "/same": "Same", "/edited": "Old"}, etags=True)
    folder.crawl(site, "--warc")
    site.pages["/edited"] = "New"
    folder.resume("--refresh")
    assert site.request("/same").status == 304
    assert answers_in(folder) == {"/": site.pages["/"].encode(), "/same": b"Same", "/edited": b"New"}


@pytest.mark.parametrize("encoding", ["utf-8", "latin-1"])
def test_a_header_that_is_not_ascii_keeps_its_bytes(serve, folder, encoding):
    link = '</café>; rel="canonical"; title=voilà'.encode(encoding).decode("latin-1")
    folder.crawl(serve({"/": Answer("Home", headers={"Link": link})}), "--warc")
    assert answers_in(folder) == {"/": b"Home"}
    theirs = Archive(folder / ARCHIVE, Scope(Settings(seed=folder.origin + "/")))
    with theirs.open(Request("GET", folder.origin + "/", {})) as reply:
        assert reply.headers["link"] == link


def test_links_to_other_sites_are_checked_again_from_it(serve, folder, tmp_path):
    other = serve({"/fine": "Fine", "/shy": lambda request: Answer(status=405 if request.method == "HEAD" else 200)})
    site = serve({"/": links(*(other.origin + path for path in ("/fine", "/shy", "/gone")))})
    folder.crawl(site, "--warc", "--check", code=1)
    again = Folder(tmp_path / "again")
    again.crawl(site, "--from", folder / ARCHIVE, "--check", code=1)
    assert again.broken == [(other.origin + "/gone", "404", "/")]
    assert again.statuses[other.origin + "/fine"] == again.statuses[other.origin + "/shy"] == "200"


def test_a_folder_crawled_without_it_gets_a_whole_archive_by_a_refresh(serve, folder):
    site = serve(tree(4), etags=True)
    folder.crawl(site)
    folder.resume("--refresh", "--warc")
    assert answers_in(folder).keys() == site.pages.keys()


def test_it_is_read_again_with_no_request(serve, folder, tmp_path):
    other = serve({})
    pages = {"/": links("/old", "/gone", "/left", other.url) + "<img src=/logo>", "/old": redirect("/a")}
    site = serve(pages | {"/a": Answer("<p>Menu<p class=x>Café".encode("cp1252"), type="text/html; charset=cp1252")})
    folder.crawl(site, "--warc", "--exclude", "/left")
    site.requests.clear()
    again = Folder(tmp_path / "again")
    again.crawl(site, "--from", folder / ARCHIVE, "--content", ".x", "--check", code=1)
    assert again.records["/a"]["text"] == "Café"
    assert again.skipped == {"/left": "not archived"}
    assert again.broken == [("/gone", "404", "/")]
    assert not site.requests and not other.requests


@pytest.mark.parametrize("is_compressed", [True, False])
def test_another_tools_records(archive, is_compressed):
    packed = gzip.compress(b"Packed")
    framing = [("Transfer-Encoding", "chunked"), ("Content-Encoding", "gzip")]
    form = {"is_compressed": is_compressed}
    theirs = archive(
        record("/a", b"%x\r\n%b\r\n0\r\n\r\n" % (len(packed), packed), headers=framing, **form),
        record("/b?utm_source=x", b"Twice", WARC_Payload_Digest="sha1:B", **form),
        record("/c", kind="revisit", WARC_Payload_Digest="sha1:B", **form),
        record("/b?utm_source=x", b"Down", "503 Service Unavailable", **form),
        record("/d", b"The st", WARC_Truncated="length", **form),
    )
    assert [body_of(theirs, path) for path in ("/a", "/b", "/c")] == [b"Packed", b"Twice", b"Twice"]
    with pytest.raises(Fault, match="only its start"):
        body_of(theirs, "/d")
    with pytest.raises(NotArchived):
        body_of(theirs, "/e")


def test_a_scripts_cache_buster_need_not_match_but_its_data_must(archive):
    queries = "id=1&_=1700000000001", "r=0.1234567890123456", "since=1700000000001", "lat=0.12345678"
    theirs = archive(*(record(f"/a?{query}", query.encode()) for query in queries))
    assert body_of(theirs, "/a?id=1&_=1700000000002") == queries[0].encode()
    assert body_of(theirs, "/a?r=0.6543210987654321") == queries[1].encode()
    for query in ("id=2&_=1700000000001", "since=1700000000002", "lat=0.87654321"):
        with pytest.raises(NotArchived):
            body_of(theirs, f"/a?{query}")


def test_a_file_of_another_kind_is_refused(archive):
    with pytest.raises(UsageError, match="not a WARC file"):
        archive(gzip.compress(b"<html>\n<p>A page"))
    with pytest.raises(UsageError, match="warcio recompress"):
        archive(gzip.compress(record("/a", is_compressed=False) + record("/b", is_compressed=False)))


def test_bodies_stay_on_disk(tmp_path):
    (tmp_path / ARCHIVE).write_bytes(b"".join(record(f"/{n}", bytes(1 << 18), is_compressed=False) for n in range(40)))
    tracemalloc.start()
    places = index([WarcFile.at(tmp_path / ARCHIVE)])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(places) == 40 and peak < 1 << 20


@given(st.booleans(), st.floats(0, 1, exclude_max=True), st.binary(min_size=1, max_size=4))
def test_damage_anywhere_spares_the_records_before_it(tmp_path_factory, is_compressed, share, noise):
    first, second = (record(path, b"Body", is_compressed=is_compressed) for path in ("/a", "/b"))
    at, path = int(share * len(second)), tmp_path_factory.getbasetemp() / ARCHIVE
    path.write_bytes(first + second[:at] + noise + second[at + len(noise) :])
    theirs = Archive(path, Scope(Settings(seed=ORIGIN + "/")))
    assert body_of(theirs, "/a") == b"Body"
    with suppress(Fault, NotArchived):  # and nothing else is raised
        body_of(theirs, "/b")


BODIES = st.one_of(st.binary(max_size=30), st.just(b"\r\n\r\nWARC/1.0\r\n"))


@settings(max_examples=60)
@given(st.lists(st.tuples(st.sampled_from("abc"), BODIES), min_size=1, max_size=5), st.booleans(), st.floats(0, 1))
def test_a_file_that_is_cut_anywhere_gives_its_whole_records(tmp_path_factory, answers, is_compressed, share):
    *whole, last = (
        record(f"/{name}", body, is_compressed=is_compressed) for name, body in [*answers, ("z", b"Last" * 9)]
    )
    path = tmp_path_factory.getbasetemp() / ARCHIVE
    path.write_bytes(b"".join(whole) + last[: int(share * (len(last) - 20))])
    theirs = Archive(path, Scope(Settings(seed=ORIGIN + "/")))
    assert {name: body_of(theirs, f"/{name}") for name, _ in answers} == dict(answers)
    with pytest.raises(NotArchived):
        body_of(theirs, "/z")
