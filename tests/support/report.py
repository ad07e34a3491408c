"""Two sites with planted faults, and their HTML report as a reader uses it in a browser."""

import csv
import io

from support.audited import NOINDEX, page
from support.command import Folder, run
from support.site import Answer, Site, redirect, urlset

MARKUP = "=</script><img src=x onerror=document.title='run'>"
TITLE = "Spring check <b>for</b> Boots & Co"
PRODUCTS = [f"/shop/boot-{number}" for number in range(1, 65)]
CHINESE = "/zh-cn/%E6%96%87%E6%A1%A3"
LARGE_FOLDER = [f"/manual/{'chapter-' * 24}{number}.html" for number in range(260)]
SMALL_FOLDERS = [f"/topic-{number}/" for number in range(1, 71)]


def _shop_page(name, *hrefs, head="", extra="", **own):
    """Its template has a style sheet, and a dead link."""
    return page(name, "/terms", *hrefs, head=f"<link rel=stylesheet href=/site.css>{head}", **own) + extra


def report_of_shop(path):
    """A server that was crawled twice. In between, one link broke, one was mended, and a page became noindex."""
    site = Site({product: _shop_page(product) for product in PRODUCTS})
    others = "/a", "/b", "/old", "/moved", "/loop-1", "/news", "/help", CHINESE, "https://other.example/"
    site.pages |= {
        "/": _shop_page("home", *others, *reversed(PRODUCTS)),
        "/a": _shop_page("a", "/b", title=MARKUP, extra="<a href=/gone>KeyError</a>"),
        "/b": _shop_page("b", title=MARKUP, extra="<a href=/gone>ValueError</a><img src=/boot.png alt=Boot>"),
        "/news": _shop_page("news", "/typo"),
        "/help": _shop_page("help", extra=f"<!--{'x' * 9000}-->"),
        "/orphan": _shop_page("orphan"),
        CHINESE: _shop_page("zh"),
        "/old": redirect("/a", 301),
        "/moved": redirect("/nowhere", 301),
        "/loop-1": redirect("/loop-2"),
        "/loop-2": redirect("/loop-1"),
        "/site.css": Answer("body { background: url(/paper.png) }", type="text/css"),
        "/paper.png": Answer("png", type="image/png"),
        "/boot.png": Answer("png", type="image/png"),
    }
    listed = "/", "/a", "/b", "/news", "/help", "/orphan", CHINESE, *PRODUCTS
    site.pages["/sitemap.xml"] = Answer(urlset(*(site.origin + url for url in listed)), type="application/xml")
    folder = Folder(path / "shop")
    folder.crawl(site, "--check", "--no-external", code=1)
    site.pages |= {product: _shop_page(product, h1=f"New {product}") for product in PRODUCTS}
    site.pages |= {"/news": _shop_page("news", "/sale"), CHINESE: _shop_page("zh", head=NOINDEX)}
    folder.resume("--refresh", code=1)
    site.close()
    traffic = path / "traffic.csv"
    traffic.write_text(f"Top pages,Clicks\n{site.origin}/help,1200\n{site.origin}/a,30\n")
    folder.export("html", "--title", TITLE, "--traffic", traffic, "--ignore-rule", "page-slow")
    return folder


def report_of_manual(path):
    """A build folder, with many folders and one very large one. Only its last, smallest folder has a warning."""
    topics = [f"{topic}{name}.html" for topic in SMALL_FOLDERS for name in "abc"]
    untitled = ["/zz/a.html", "/zz/b.html"]
    twins = [f"http://manual.example{topic}" for topic in topics[:2]]
    pages = {url: page(url) for url in topics}
    pages |= {url: page(url[-12:], "/missing.html") for url in LARGE_FOLDER}
    pages |= {url: page(url, title=None) for url in untitled}
    pages |= {"/about.html": page("about", *twins), "/index.html": page("home", "/about.html", *pages)}
    for url, html in pages.items():
        file = path / "build" / url[1:]
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(html, "utf-8")
    folder = Folder(path / "manual")
    folder.origin = "https://manual.example"
    run(folder.origin, "--from", "build", "-p", folder.path, cwd=path)
    folder.export("html")
    return folder


class Report:
    """An open report. `tab` is Playwright's page."""

    def __init__(self, tab, folder):
        self.tab, self.origin, self.address = tab, folder.origin, (folder / "report.html").as_uri()
        tab.goto(self.address)
        tab.wait_for_selector(".card")

    def _and_wait(self, action):
        """For the next view. The report's own listener was added first, and so it has drawn by then."""
        self.tab.evaluate("window.drawn = false; addEventListener('popstate', () => (drawn = true), {once: true})")
        action()
        self.tab.locator("body").evaluate("async () => { while (!drawn) await new Promise((go) => setTimeout(go)) }")
        return self

    def go(self, route):
        return self._and_wait(lambda: self.tab.evaluate("(route) => location.assign(`#/${route}`)", route))

    def click(self, name):
        return self._and_wait(self.tab.get_by_role("link", name=name, exact=True).first.click)

    def back(self):
        return self._and_wait(lambda: self.tab.evaluate("history.back()"))

    def press(self, name):
        self.tab.get_by_role("button", name=name).first.press("Enter")
        return self

    def search(self, text):
        self.tab.get_by_role("searchbox").first.fill(text)
        return self

    def texts(self, selector):
        return self.tab.locator(f"{selector} >> visible=true").all_inner_texts()

    def rows(self, table="view"):
        """What each row shows, by the name of the column."""
        return self.tab.locator(f"#{table} tbody tr").evaluate_all(
            """(rows) => rows.map((row) => Object.fromEntries(
                Array.from(row.querySelectorAll("[data-name]"), (value) => [value.dataset.name, value.innerText.trim()])
            ))"""
        )

    def column(self, name, table="view"):
        return [row.get(name) for row in self.rows(table)]

    def save(self):
        """The name of the saved file, and its rows."""
        with self.tab.expect_download() as download:
            self.press("Save as CSV")
        text = download.value.path().read_text("utf-8-sig")
        return download.value.suggested_filename, list(csv.DictReader(io.StringIO(text)))
