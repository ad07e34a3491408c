"""The audit says what Google would, once for each cause."""

import pytest
from support.audited import NOINDEX, audit, canonical, found, page, sheet, touched
from support.build import ORIGIN, Build
from support.command import Folder
from support.site import Answer, redirect, text, urlset

PATHS = ["/", *(f"/p{number}" for number in range(11))]


def alternates(**paths):
    codes = {code.replace("_", "-"): path for code, path in paths.items()}
    return "".join(f'<link rel=alternate hreflang={code} href="{ORIGIN}{path}">' for code, path in codes.items())


def built(folder, pages, **files):
    """Crawls a build folder of these pages, below a home page that links to them all."""
    pages = {"/": page("home", *pages)} | pages
    names = {path: f"{path[1:]}index.html" if path.endswith("/") else f"{path[1:]}.html" for path in pages}
    Build(folder.path.with_name("build"), {names[path]: html for path, html in pages.items()} | files).crawl(folder)
    return folder


IN_THE_SITEMAP = f'<loc>{ORIGIN}/listed-de</loc><x:link hreflang="de" href="{ORIGIN}/listed-de"/>'
IN_THE_SITEMAP += f'<x:link hreflang="en" href="{ORIGIN}/listed-en"/>'
PLANTED = {
    "/sound": page("sound", head=canonical("/sound")),
    "/stray": page("stray") + canonical("/sound"),
    "/rivals": page("rivals", head=canonical("/sound") + canonical("/rivals")),
    "/names-home": page("names home", head=canonical("/")),
    "/list/": page("list"),
    "/list/page/2": page("second", head=canonical("/list/")),
    "/list/page/3": page("third", head=canonical("/list/page/3"), title="All about list"),
    "/en": page("en", head=alternates(x_default="/en", en_UK="/en", fr="/fr", es_419="/es")),
    "/es": page("es", head=alternates(en="/en")),
    "/fr": page("fr", head=NOINDEX),
    "/twice": page("twice", head=alternates(en="/twice") + alternates(en="/sound")),
    "/late": page("late") + alternates(en="/late"),
    "/listed-en": page("listed en", head=alternates(en="/listed-en", de="/listed-de")),
    "/listed-de": page("listed de"),
    "/doubled": page("doubled", head="<title>Again</title><meta name=description content=Again>") + "<h1>Again</h1>",
    "/insecure": page("insecure", ORIGIN.replace("https", "http") + "/sound", "http://example.org/"),
    "/local": page("local") + '<a href="http://localhost:1313/sound">Sound</a>',
    "/tutorial": page("tutorial", "http://localhost:8000/admin"),
    "/tracked": page("tracked", "/sound?utm_medium=banner", "https://example.org/?utm_source=us"),
    "/nofollow": page("nofollow") + '<a rel="noopener NoFollow" href="/sound">a</a>',
    "/nofollow-hidden": page("to hidden")
    + '<a rel=nofollow href="/fr">a</a><a rel=nofollow href="//example.org">b</a>',
    "/comments": page("comments") + '<a rel=nofollow href="/comments#respond" id=respond>Reply</a>',
    "/to-stub": page("to stub", "/stub"),
    "/styled": page("styled", head='<link rel=stylesheet href="/private/a.css"><script src="/open.js"></script>'),
    "/upgraded": page(
        "upgraded",
        head="<meta http-equiv=Content-Security-Policy content=upgrade-insecure-requests>"
        '<script src="http://cdn.example/a.js"></script>',
    ),
}


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    files = {
        "stub.html": '<meta http-equiv=refresh content="0; url=/sound">',
        "google0123456789abcdef.html": "google-site-verification: google0123456789abcdef.html",
        "google1a2b3c4d.html": "google-site-verification: google1a2b3c4d.html",
        "robots.txt": "User-agent: *\nDisallow: /open.js\nUser-agent: Googlebot\nDisallow: /private/",
        "private/a.css": "",
        "open.js": "",
        "sitemap.xml": f'<urlset xmlns:x="x"><url>{IN_THE_SITEMAP}</url></urlset>',
    }
    return built(Folder(tmp_path_factory.mktemp("google") / "project"), PLANTED, **files)


def test_each_planted_fault_is_found_and_nothing_else(planted):
    assert touched(planted, "--ignore-rule", "sitemap-missing") == {
        "canonical-outside-head": {"/stray"},
        "canonical-conflict": {"/rivals"},
        "canonical-home": {"/names-home"},
        "canonical-paginated": {"/list/page/2"},
        "hreflang-invalid": {"/en"},
        "hreflang-unsupported": {"/en"},
        "hreflang-bad": {"/en"},
        "hreflang-no-self": {"/es"},
        "hreflang-conflict": {"/twice"},
        "hreflang-unreturned": {"/twice"},
        "hreflang-outside-head": {"/late"},
        "page-noindex": {"/fr"},
        "title-multiple": {"/doubled"},
        "description-multiple": {"/doubled"},
        "h1-multiple": {"/doubled"},
        "link-insecure": {"/insecure"},
        "link-localhost": {"/local"},
        "link-tracking": {"/tracked"},
        "link-nofollow": {"/nofollow"},
        "link-redirects": {"/to-stub"},
        "asset-disallowed": {"/styled"},
    }


def test_a_meta_refresh_is_a_redirect_in_every_output(planted):
    stub = next(row for row in sheet(planted, "pages") if row["URL"] == "/stub")
    assert (stub["Why_Not"], stub["Redirects_To"]) == ("redirect", "/sound")
    assert [row["Status"] for row in sheet(planted, "links") if row["To"] == "/stub"] == ["META_REFRESH"]
    assert "/stub,META_REFRESH,1,,/sound,200,/to-stub" in planted.export("redirects")
    assert "META_REFRESH  /stub\n  200  /sound" in planted.short(planted.ask("why", "/stub").out)


def test_what_is_indexable(serve, folder):
    def with_header(name, rules):
        return Answer(page(name), headers={"X-Robots-Tag": rules})

    pages = {
        "/tag": page("tag", head="<meta name=Googlebot content=noindex>"),
        "/bing": page("bing", head="<meta name=bingbot content=noindex>"),
        "/header": with_header("header", "googlebot: none"),
        "/other": with_header("other", "otherbot: nofollow, noindex"),
        "/past": with_header("past", "unavailable_after: 2020-01-01"),
        "/future": with_header("future", "unavailable_after: 2999-01-01"),
        "/a.pdf": Answer(b"%PDF", type="application/pdf", headers={"X-Robots-Tag": "noindex"}),
        "/not-for-google": page("not for Google"),
        "/not-for-us": page("not for us"),
    }
    robots = "User-agent: *\nDisallow: /not-for-us\n\nUser-agent: Googlebot\nDisallow: /not-for-google"
    folder.crawl(serve(pages | {"/": page("home", *pages), "/robots.txt": text(robots)}))
    assert {row["URL"]: row["Why_Not"] for row in sheet(folder, "pages") if row["Why_Not"]} == {
        **dict.fromkeys(["/tag", "/header", "/past", "/a.pdf"], "noindex"),
        "/not-for-google": "robots",
        "/not-for-us": "not fetched",
    }
    folder.export("sitemap")
    assert [line.strip()[10:-12] for line in folder.lines("sitemap.xml")[2:-1]] == ["/", "/bing", "/other", "/future"]


@pytest.mark.parametrize(
    ("rule", "head", "robots"),
    [
        ("site-noindex", NOINDEX, ""),
        ("site-canonical", canonical("https://staging.example.net{}"), ""),
        ("site-canonical", canonical("https://staging.example.net/v2{}"), ""),
        ("site-canonical-home", canonical("/"), ""),
        ("site-canonical-home", canonical("/index.html"), ""),
        ("site-disallowed", "", "User-agent: *\nDisallow: /"),
    ],
)
def test_a_launch_disaster_is_one_error_and_the_pages_are_still_judged(folder, rule, head, robots):
    pages = {path: page(path, *PATHS, head=head.format(path), h1=None if path == "/p3" else path) for path in PATHS}
    built(folder, pages, **{"robots.txt": robots})
    findings = audit(folder)["findings"]
    assert [(finding["rule"], finding["severity"]) for finding in findings] == [
        (rule, "error"),
        ("h1-missing", "warning"),
    ]
    assert len(findings[0]["found_on"]) >= len(PATHS) - 1


@pytest.mark.parametrize("of_home", ["/", "https://staging.example.net/home"])
def test_canonicals_on_another_host_are_a_disaster_whatever_the_home_page_names(folder, of_home):
    pages = {path: page(path, *PATHS, head=canonical("https://staging.example.net" + path)) for path in PATHS[:5]}
    built(folder, pages | {"/": page("home", *PATHS[:5], head=canonical(of_home))})
    assert touched(folder)["site-canonical"] >= set(PATHS[1:5])


@pytest.mark.parametrize(("copies", "wanted"), [(["/"], {"site-canonical": {"/"}}), (["/p1", "/p2"], {})])
def test_a_few_pages_may_name_another_host_but_not_the_home_page(folder, copies, wanted):
    heads = {path: canonical("https://example.net" + path) for path in copies}
    built(folder, {path: page(path, *PATHS, head=heads.get(path, "")) for path in PATHS})
    assert touched(folder) == wanted


def test_forbidden_styles_and_scripts_that_are_preloaded_or_imported(serve, folder):
    head = "<link rel=modulepreload href=/shut/a.js><link rel=icon href=/shut/a.ico><link rel=stylesheet href=/a.css>"
    pages = {"/": page("home", head=head), "/robots.txt": text("User-agent: Googlebot\nDisallow: /shut/")}
    pages["/a.css"] = Answer('@import "/shut/b.css";', type="text/css")
    folder.crawl(serve(pages), "--check", code=1)
    assert found(folder)["asset-disallowed"] == {"/shut/a.js", "/shut/b.css"}


def test_a_relative_address_of_a_translation_in_the_sitemap(folder):
    entry = f'<url><loc>{ORIGIN}/en</loc><x:link hreflang="en" href="/en"/></url>'
    built(folder, {"/en": page("en")}, **{"sitemap.xml": f'<urlset xmlns:x="x">{entry}</urlset>'})
    assert touched(folder)["hreflang-relative"] == {"/en"}


def test_views_of_the_home_page_rightly_name_it(serve, folder):
    views = ["/", "/?sort=new", "/?sort=old", "/index.html"]
    pages = {view: page("home", *views, head=canonical("/")) + view.partition("?")[2] for view in views}
    folder.crawl(serve(pages))
    assert touched(folder, "--ignore-rule", "content-thin") == {}


@pytest.fixture(scope="module")
def templated(tmp_path_factory):
    """Every page has the logo, no product has a description, and one other page has none either."""
    shop = {f"/shop/{number}": page(f"product {number}", description=None) for number in range(9)}
    twins = {f"/twin-{number}": page(f"twin {number}", title=f"The title of pair {number // 2}") for number in range(4)}
    pages = shop | twins | {"/about": page("about", description=None)}
    pages = {path: html + "<img src=/logo.png>" for path, html in pages.items()}
    return built(Folder(tmp_path_factory.mktemp("causes") / "project"), pages, **{"logo.png": ""})


def test_one_cause_is_one_finding(templated):
    findings = audit(templated)["findings"]
    assert [(found["rule"], found["url"], len(found["found_on"]), found["template"]) for found in findings] == [
        ("alt-missing", "/logo.png", 14, True),
        ("description-missing", "/shop/", 9, True),
        ("description-missing", "/about", 1, False),
        ("title-duplicate", "/twin-0", 2, False),
        ("title-duplicate", "/twin-2", 2, False),
    ]
    said = templated.short(templated.ask("audit").out)
    assert "/logo.png\n      in the template of 14 pages" in said and "0 errors, 5 warnings, 0 notes" in said


def test_one_rule_in_full(templated):
    said = templated.short(templated.ask("audit", "--rule", "description-missing").out)
    assert all(f"on /shop/{number}\n" in said for number in range(9)) and "logo" not in said
    assert "did you mean alt-missing" in templated.ask("audit", "--rule", "alt-mising", code=2).said


def test_a_rule_can_be_switched_off_for_some_paths(templated):
    settings = (templated / "project.toml").read_text()
    (templated / "project.toml").write_text('ignore_rule = ["alt-missing,description-missing:/shop/"]\n' + settings)
    left = touched(templated, "--ignore-rule", "alt-missing:/*twin", "--ignore-rule", "title-duplicate")
    (templated / "project.toml").write_text(settings)
    assert left == {"alt-missing": {"/about"}, "description-missing": {"/about"}}


def test_a_redirect_to_a_dead_page_is_only_a_broken_link(serve, folder):
    folder.crawl(serve({"/": page("home", "/moved"), "/moved": redirect("/gone", 301)}))
    assert touched(folder) == {"broken-link": {"/"}}


def test_the_views_that_one_setting_hides_are_one_finding(serve, folder):
    views = {f"/{name}?replytocom=1": page(name, head=NOINDEX) for name in "ab"} | {"/c": page("c", head=NOINDEX)}
    folder.crawl(serve(views | {"/": page("home", *views)}))
    assert found(folder, "--ignore-rule", "page-slow") == {"page-noindex": {"/a?replytocom=1", "/c"}}


def test_a_link_that_a_page_marks_as_not_to_be_checked_is_no_fault_there(serve, folder):
    marked = '<a data-proofer-ignore href="/gone">a</a><a data-proofer-ignore href="http://[">b</a>'
    folder.crawl(serve({"/": page("home", "/a", "/gone"), "/a": page("a") + marked}))
    assert touched(folder) == {"broken-link": {"/"}}


def test_a_loop_is_one_error_with_its_hops(serve, folder):
    loop = {"/one": redirect("/two"), "/two": redirect("/one"), "/into": redirect("/two")}
    site = serve(loop | {"/": page("home", "/one", "/a"), "/a": page("a", "/two", "/into")})
    site.pages["/sitemap.xml"] = urlset(site.url, site.url + "a")
    run = folder.crawl(site, "--check", code=1)
    assert "it redirects to /two, then /one, and so on" in folder.short(run.out + run.said)
    assert found(folder, "--ignore-rule", "page-slow") == {"redirect-loop": {"/one"}}
    assert touched(folder) == {"redirect-loop": {"/", "/a"}}
    row = next(row for row in sheet(folder, "redirects") if row["Source"] == "/one")
    assert (row["Hops"], row["Via"], row["Final_Status"]) == ("2", "/two", "TOO_MANY_REDIRECTS")
