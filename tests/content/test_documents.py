"""--documents reads PDF, Markdown and text files as pages."""

import json

import pytest
from support.command import Folder
from support.pdf import ENCRYPTION, PICTURE, Bookmark, column, pdf
from support.site import Answer, links

from sitetrail.content.documents.kinds import document_type
from sitetrail.content.documents.reader import read_document
from sitetrail.content.download import Download
from sitetrail.model.settings import Settings

GUIDE = pdf(
    column("Tides", "", "High water is at noon."),
    column("Fares are low."),
    title="Harbour Guide",
    outline=[Bookmark("Tides", 0)],
    links=["/fares", "/gone"],
)
OCTETS = "application/octet-stream"


def as_pdf(body, **headers):
    return Answer(body, type="application/pdf", headers=headers)


def harbour(serve, **options):
    documents = {
        "/guide.pdf": as_pdf(GUIDE, **{"X-Robots-Tag": "noindex"}),
        "/download?id=7": Answer(pdf(column("Dogs go free.")), type=OCTETS),
        "/tides.md": Answer("# Tides\n\nSee [the fares](fares).\n", type="text/plain"),
        "/notes.txt": Answer("The pier is shut.\n", type="text/plain"),
        "/logs.zip": Answer(b"PK\3\4", type=OCTETS),
    }
    return serve({"/": links(*documents, "/guide.pdf#page=2"), "/fares": "Fares"} | documents, **options)


def test_documents_become_pages_and_their_links_are_checked(serve, folder):
    folder.crawl(harbour(serve), "--documents", "--markdown", "--check", code=1)
    assert {url: (page.get("media_type"), page["title"]) for url, page in folder.records.items()} == {
        "/": (None, ""),
        "/guide.pdf": ("application/pdf", "Harbour Guide"),
        "/download?id=7": ("application/pdf", "download"),
        "/tides.md": ("text/markdown", "Tides"),
        "/notes.txt": ("text/plain", "notes.txt"),
        "/fares": (None, ""),
    }
    guide = folder.records["/guide.pdf"]
    assert guide["text"] == "Harbour Guide\nTides\nHigh water is at noon.\nFares are low."
    assert guide["metadata"]["robots"] == "noindex"
    assert folder.broken == [("/gone", "404", "/guide.pdf")]
    chunks = [json.loads(line) for line in folder.export("chunks").splitlines()]
    assert [(c["url"], c["headings"][-1], c["language"]) for c in chunks if c["title"] == "Harbour Guide"] == [
        ("/guide.pdf#page=1", "Tides", "en-GB"),
        ("/guide.pdf#page=2", "Tides", "en-GB"),
    ]


def test_without_the_option_they_are_counted_and_a_refresh_with_it_reads_them(serve, folder):
    site = harbour(serve, etags=True)
    assert "3 PDF, Markdown or text files left unread" in folder.crawl(site, "--markdown").said
    assert list(folder.records) == ["/"]
    assert "unread" not in folder.resume("--refresh", "--documents").said
    records = {url: page["markdown"] for url, page in folder.records.items()}
    assert len(records) == 6
    folder.resume("--refresh")
    assert site.request("/download?id=7").status == 304
    assert {url: page["markdown"] for url, page in folder.records.items()} == records


def test_they_are_read_from_an_archive_that_was_made_without_the_option(serve, folder, tmp_path):
    folder.crawl(site := harbour(serve), "--warc")
    again = Folder(tmp_path / "again")
    again.crawl(site, "--from", folder / "archive.warc.gz", "--documents")
    assert again.records["/guide.pdf"]["title"] == "Harbour Guide"


def test_what_cannot_be_read_is_named_and_stops_nothing(serve, folder):
    pages = {"/locked": as_pdf(pdf("", trailer=ENCRYPTION)), "/torn": as_pdf(GUIDE[:99]), "/scan": as_pdf(pdf(PICTURE))}
    pages |= {"/long": as_pdf(pdf(*[""] * 5001)), "/after": "After"}
    site = serve({"/": links(*pages)} | pages)
    said = folder.short(folder.crawl(site, "--documents", "--check").said)
    assert folder.skipped == {"/locked": "encrypted", "/torn": "damaged", "/scan": "no text", "/long": "too large"}
    assert list(folder.records) == ["/", "/after"]
    assert "/locked was not read: it is encrypted" in said and "/long was not read: it has 5,001 pages" in said
    site.pages["/torn"] = as_pdf(pdf(column("Mended.")))
    folder.write("queue.txt", "/torn")
    folder.resume()
    assert folder.records["/torn"]["text"] == "Mended."


def test_a_damaged_download_replaces_no_good_copy(serve, folder):
    site = serve({"/": links("/guide.pdf"), "/guide.pdf": as_pdf(pdf(column("Good.")))})
    folder.crawl(site, "--documents")
    site.pages["/guide.pdf"] = as_pdf(GUIDE[:99])
    assert "damaged" in folder.resume("--refresh").said
    assert folder.records["/guide.pdf"]["text"] == "Good."


@pytest.mark.parametrize(
    ("media_type", "path", "expected"),
    [
        ("application/x-pdf", "/get", "application/pdf"),
        (OCTETS, "/A.PDF?v=2", "application/pdf"),
        ("text/plain", "/README.md", "text/markdown"),
        ("text/plain", "/LICENSE", "text/plain"),
        ("text/html", "/a.pdf", ""),
        (OCTETS, "/a.pdf.gz", ""),
        ("image/png", "/a.md", ""),
    ],
)
def test_a_document_is_known_by_its_type_or_else_its_name(media_type, path, expected):
    assert document_type(media_type, "https://site.test" + path) == expected


def record_of(body, media_type, **options):
    download = Download("https://site.test/docs/a", body, media_type, document_type=media_type)
    return read_document(download, Settings(seed="https://site.test/", markdown=True, **options)).record


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_markdown_file_as_people_save_it(encoding, line_end):
    source = '---\ntitle: "Café"\nlang: fr\n---\nTides\n=====\n\n* see [b][1]\n\n~~~sh\n# sail\n~~~\n\n[1]: b.md\n'
    record = record_of(source.replace("\n", line_end).encode(encoding), "text/markdown", drop=["ul"])
    assert (record.title, record.metadata["language"]) == ("Café", "fr")
    assert record.markdown == "# Tides\n\n- see [b](https://site.test/docs/b.md)\n\n```sh\n# sail\n```\n"


def test_text_between_two_rules_is_no_front_matter():
    assert "High water" in record_of(b"---\n\nHigh water\n\n---\n\nLow water\n", "text/markdown").text


def test_a_footnote_is_text_and_no_link():
    record = record_of(b"High water[^1] at [noon].\n\n[^1]: Ibid.\n\n[noon]: b.md\n", "text/markdown")
    assert record.markdown == "High water\\[^1\\] at [noon](https://site.test/docs/b.md).\n\n\\[^1\\]: Ibid.\n"


@pytest.mark.parametrize("tag", ["<String>", "<textarea>", "<title>", "<script>", "<template>", "</main>"])
def test_a_lone_tag_in_markdown_is_a_word_and_hides_nothing(tag):
    record = record_of(f"Write {tag} there.\n\nPress <kbd>Q</kbd><br>to go.\n".encode(), "text/markdown")
    assert record.text.split() == f"Write {tag} there. Press Q to go.".split()


@pytest.mark.parametrize("media_type", ["application/download", "application/x-download", "application/acrobat"])
def test_a_pdf_that_a_script_sends_for_saving_is_read(serve, folder, media_type):
    site = serve({"/": links("/get?id=7"), "/get?id=7": Answer(pdf(column("Dogs go free.")), type=media_type)})
    folder.crawl(site, "--documents")
    assert folder.records["/get?id=7"]["text"] == "Dogs go free."


def test_a_text_file_stays_text():
    source = "Café hours\n\n# not a heading\n  <meta charset=koi8-r> *as written*\n"
    record = record_of(source.encode(), "text/plain")
    assert (record.title, record.text) == ("Café hours", source.strip())
    assert record.markdown == "Café hours\n\n\\# not a heading\n\\<meta charset=koi8-r> \\*as written\\*\n"


def test_max_text_cuts_a_document_too():
    record = record_of(GUIDE, "application/pdf", max_text=15)
    assert (record.markdown, record.truncated_fields) == ("# Harbour Guide", ["text", "markdown"])
