"""--traffic reads an export as it was saved."""

import csv
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.audited import audit, page

from sitetrail.audit.traffic import read_traffic
from sitetrail.domain import Scope
from sitetrail.model.errors import UsageError
from sitetrail.model.settings import Settings

SITE = "https://example.com"
SEARCH_CONSOLE = (
    f'Top pages,Clicks,Impressions,CTR,Position\n{SITE}/a,"1,200",9000,13%,2.5\n{SITE}/caf%C3%A9,7,90,8%,11\n'
)
EXPORTS = {
    "search console": SEARCH_CONSOLE.encode(),
    "in German, from Excel": f"Seiten;Klicks;CTR\r\n{SITE}/a;1.200;1,3%\r\n\r\n{SITE}/café;7;8%\r\n".encode("cp1252"),
    "analytics": (
        b"# ---\n# Pages and screens\n\nPage title,Page path,Users,Views\n,Grand total,9,1207\n"
        b'"A, again",/a,5,1000\nA,/a?utm_source=x,1,200\nC,/caf\xc3\xa9,3,7\nNone,(not set),1,4\n\nDay,Views\n0001,8\n'
    ),
    "a number before the views": "Seite,Jahr,Aufrufe\n/a,2026,1200\n/café,2026,7\n".encode(),
    "matomo": "Label\tHits\n/a\t1\u202f200\n/café\t7\n".encode("utf-16"),
    "no header": b"www.example.com/a,1200\nexample.com/caf%c3%a9,7.0\n",
    "a whole domain": f"Page,Clicks\n{SITE}/a#x,1100\nhttp://www.example.com/a,100\nhttps://shop.example.com/a,5\n"
    f"{SITE}/café,7\n".encode(),
    "the live site's": SEARCH_CONSOLE.replace(SITE, "https://live.example").encode(),
}


def visits(path, *paths):
    traffic = read_traffic(path, Scope(Settings(seed=SITE + "/")))
    return [traffic.of(SITE + path) for path in paths]


@pytest.mark.parametrize("name", EXPORTS)
def test_exports(tmp_path, name):
    (tmp_path / "visits.csv").write_bytes(EXPORTS[name])
    assert visits(tmp_path / "visits.csv", "/a", "/caf%C3%A9", "/other") == [1200, 7, 0]


def test_the_zip_file_of_search_console(tmp_path):
    with zipfile.ZipFile(tmp_path / "export.zip", "w") as archive:
        archive.writestr("Queries.csv", "Top queries,Clicks\nferries,900\nexample.com/a,3\n")
        archive.writestr("Pages.csv", SEARCH_CONSOLE)
    assert visits(tmp_path / "export.zip", "/a") == [1200]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no column of URLs"),
        ("Top queries,Clicks\nferries,9\n", "no column of URLs"),
        ("Page,CTR\n/a,3%\n", "no column of whole numbers"),
        ("Page,Clicks\n/a,3\n/b,1.2K\n", "line 3: '1.2K' is not a whole number"),
    ],
)
def test_a_file_that_cannot_be_used_is_refused_with_the_cause(tmp_path, content, message):
    (tmp_path / "visits.csv").write_text(content)
    with pytest.raises(UsageError, match=message):
        visits(tmp_path / "visits.csv")


@given(
    st.dictionaries(
        st.from_regex(r"/[a-z][a-z,;]{0,5}", fullmatch=True), st.integers(0, 10**8), min_size=1, max_size=5
    ),
    st.sampled_from(",;\t"),
    st.sampled_from(["", ",", ".", " ", "'"]),
)
def test_any_separator_and_spelling_of_thousands(tmp_path_factory, clicks, separator, mark):
    path = tmp_path_factory.mktemp("traffic") / "visits.csv"
    with path.open("w", newline="") as file:
        rows = [(url, f"{number:,}".replace(",", mark), "1,5%") for url, number in clicks.items()]
        csv.writer(file, delimiter=separator).writerows([("Pagina", "Klikken", "CTR"), *rows])
    assert visits(path, *clicks) == list(clicks.values())


def test_visits_weigh_the_ranking(serve, folder, tmp_path):
    pages = {"/a": page("a", h1=None), "/b": page("b", h1=None), "/c": page("c", description=None)}
    folder.crawl(serve(pages | {"/": page("home", *pages)}))
    (tmp_path / "visits.csv").write_text("Page,Clicks\n/b,5\n/c,900\n")

    def ranking(*arguments):
        findings = audit(folder, "--ignore-rule", "page-slow", *arguments)["findings"]
        return [(finding["url"], finding.get("traffic")) for finding in findings]

    assert ranking() == [("/a", None), ("/b", None), ("/c", None)]
    assert ranking("--traffic", "visits.csv") == [("/c", 900), ("/b", 5), ("/a", 0)]
    assert "is not a file" in folder.ask("audit", "--traffic", "missing.csv", code=2).said


def test_an_export_of_another_site_is_named(serve, folder, tmp_path):
    folder.crawl(serve({"/": page("home")}))
    (tmp_path / "visits.csv").write_text("Page,Clicks\n/elsewhere,9\n")
    assert "no visits for any page" in folder.ask("audit", "--traffic", tmp_path / "visits.csv").said
