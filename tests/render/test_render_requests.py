"""The requests that a rendered page's scripts make."""

import json

from support.command import Folder, needs_chromium, run
from support.scripted import app, script
from support.site import Answer, Raw, links, redirect, text

pytestmark = needs_chromium

TRY = "const attempt = (...a) => get(...a).then(show, () => show('refused'));"
AS_JSON = "method: 'POST', headers: {'Content-Type': 'application/json'}"


def test_cross_origin_rules_hold_also_from_the_archive(serve, folder, tmp_path, monkeypatch):
    def echo(request):
        allowed = {"Access-Control-Allow-Origin": request.headers["Origin"], "Access-Control-Allow-Headers": "x-key"}
        return Answer("shared", headers=allowed)

    other = serve({"/open?token=a1b2c3d4e5f6": echo, "/closed": "private", "/keyed": echo})
    monkeypatch.setattr(other.RequestHandlerClass, "do_OPTIONS", other.RequestHandlerClass.do_GET, raising=False)
    calls = f"""await attempt('{other.url}open?token=a1b2c3d4e5f6'); await attempt('{other.url}closed');
        await attempt('{other.url}keyed', {{headers: {{'X-Key': 1}}}}); show((await import('/old.js')).word);
        for (const query of ['{{a}}', '{{b}}'])
            await attempt('/graphql', {{{AS_JSON}, body: JSON.stringify({{query}})}})"""
    module = {"/old.js": redirect("/new.js"), "/new.js": script("export const word = 'module'")}
    site = serve({"/": app(TRY + calls), "/graphql": ["first", "second"], **module})
    folder.crawl(site, "--render", "--warc")
    assert folder.records["/"]["text"] == "shared refused shared module first second"
    assert [request.headers["Origin"] for request in other.requests] == [site.origin] * 4
    assert [request.method for request in other.requests if request.target == "/keyed"] == ["OPTIONS", "GET"]

    site.requests.clear(), other.requests.clear()
    again = Folder(tmp_path / "again")
    again.crawl(site, "--render", "--from", folder / "archive.warc.gz")
    assert again.records["/"]["text"] == folder.records["/"]["text"]
    assert site.requests + other.requests == []


def test_a_build_folder_of_one_file_is_many_pages(folder, tmp_path):
    (build := tmp_path / "build").mkdir()
    hrefs = "/about", "/#/guide", "/index.html"
    (build / "index.html").write_text(
        app("show(await get('/word.txt') + location.pathname + location.hash)", links(*hrefs))
    )
    (build / "word.txt").write_text("at")
    (build / "_redirects").write_text("/* /index.html 200")
    folder.origin = "https://shop.invalid"
    run(folder.origin, "-p", folder.path, "--from", build, "--render", cwd=tmp_path)
    texts = {url: record["text"].split()[0] for url, record in folder.records.items()}
    assert texts == {"/": "at/", "/about": "at/about", "/#/guide": "at/#/guide"}


def test_a_preview_answers_the_scripts_too(serve, folder, tmp_path):
    page = Answer(
        app("show(location.host); show(await get('/search', {method: 'POST'}))"), headers={"Set-Cookie": "a=1"}
    )
    preview = serve({"/": page, "/search": lambda request: f"{request.headers['Origin']} {request.headers['Cookie']}"})
    folder.origin = "https://shop.invalid"
    run(folder.origin, "-p", folder.path, "--from", preview.url, "--render", cwd=tmp_path)
    assert folder.records["/"]["text"] == f"shop.invalid {preview.origin} a=1"


def test_the_summary_names_what_a_page_did_without(serve, folder):
    calls = """await attempt('/api/stock'); await attempt('/logout'); await attempt('/notes/7', {method: 'DELETE'});
        navigator.sendBeacon('/seen'); form.submit()"""
    page = app(TRY + calls, "<script src=/ads/a.js></script><form id=form method=post action=/order></form>")
    site = serve({"/": page, "/robots.txt": text("User-agent: *\nDisallow: /api/")})
    said = folder.short(folder.crawl(site, "--render", "--exclude", "/ads").said)
    assert site.asked == ["/"]
    whys = {"/ads/a.js": "excluded", "/api/stock": "robots", "/logout": "action", "/notes/7": "action"}
    assert folder.records["/"]["not_loaded"] == whys
    for url, way_through in {"/ads/a.js": "--exclude", "/api/stock": "--ignore-robots", "/logout": "never"}.items():
        assert way_through in next(line for line in said.splitlines() if f"1 page did without {url}" in line)
    assert len(json.loads(folder.ask("status", "--json").out)["not_loaded"]) == 4


def test_a_login_reaches_scripts_only_as_in_a_browser(serve, folder, tmp_path):
    other = serve({})
    page = app(f"show(document.cookie); show(await get('/jar')); fetch('{other.url}', {{credentials: 'include'}})")
    site = serve({"/": page, "/jar": lambda request: request.headers["Cookie"]})
    line = "127.0.0.1\tFALSE\t/\tFALSE\t0\t"
    (tmp_path / "cookies.txt").write_text(f"{line}theme\tdark\n#HttpOnly_{line}session\ts3cret\n")
    folder.crawl(site, "--render", "--cookies", tmp_path / "cookies.txt", "-H", "Cookie: sid=hush; csrftoken=t")
    shown = "csrftoken=t; theme=dark", "sid=hush; csrftoken=t; theme=dark; session=s3cret"
    assert folder.records["/"]["text"] == " ".join(shown)
    assert other.request("/").headers["Cookie"] is None


def test_a_page_whose_data_does_not_come_fails_and_is_tried_again(serve, folder):
    def page(url):
        return app(f"show(await get('{url}'))", "<nav>Menu</nav>")

    other = serve({"/hangs": Raw([b""], 5)})
    pages = {
        "/late": page("/api/late"),
        "/down": page("/api/down"),
        "/blank": app("get('/api/broken')", "<nav>Menu</nav><p>Loading…"),
        "/widget": app("get('/api/broken')", "Whole"),
        "/chat": app("for (;;) await get('/api/updates')", "Whole"),
        "/tracked": f"<script src='{other.url}hangs'></script>Whole",
    }
    api = {"/api/late": Raw([b""], 5), "/api/down": Answer(status=502), "/api/broken": Answer("", 500)}
    site = serve({"/": links(*pages), **pages, **api, "/api/updates": Raw([b""], 5)})
    folder.crawl(site, "--render", "--timeout", 3, "--retries", 0, code=4)
    assert [line.split("\t")[0] for line in folder.lines("failed.txt")] == ["/late", "/down", "/blank"]
    assert {url: list(record.get("not_loaded", {}).values()) for url, record in folder.records.items()} == {
        "/": [],
        "/widget": ["500"],
        "/chat": ["TIMEOUT"],
        "/tracked": ["TIMEOUT"],
    }
    site.pages |= dict.fromkeys(api, "Data")
    folder.resume("--timeout", 30)
    assert folder.records["/late"]["text"] == "Data\nMenu"


def test_a_file_is_fetched_once_and_live_data_each_time(serve, folder):
    page = app("await get('/menu.json'); await get('/live')", "<script src=/a.js></script>" + links("/1", "/2"))
    files = {"/a.js": script(""), "/menu.json": Answer("{}", headers={"ETag": '"1"'}), "/live": "now"}
    site = serve(dict.fromkeys(("/", "/1", "/2"), page) | files)
    folder.crawl(site, "--render")
    assert [site.asked.count(name) for name in files] == [1, 1, 3]


def test_a_page_that_is_slow_to_ask_for_a_hung_tracker_does_not_fail(serve, folder):
    other = serve({"/hangs": Raw([b""], 30)})
    busy = "<script>for (const end = new Event('').timeStamp + 1500; new Event('').timeStamp < end; );</script>"
    late = f"<script>fetch('{other.url}hangs')</script>"
    folder.crawl(serve({"/": f"{busy}{late}Whole"}), "--render", "--timeout", 5, "--retries", 0)
    assert list(folder.records["/"]["not_loaded"].values()) == ["TIMEOUT"]
