"""--from URL asks a preview server in the site's place."""

from support.site import links, redirect, text, urlset


def test_what_names_the_preview_is_mapped_back(serve, folder):
    live, preview = serve({}), serve({})
    home = links(live.origin + "/a", preview.origin + "/b", "/old", "/lost") + "<img src=/logo>"
    preview.pages = {"/": home, "/a": "A", "/b": "B", "/c": "C", "/d": "D", "/logo": text("")}
    preview.pages |= {"/old": redirect(preview.origin + "/c"), "/sitemap.xml": urlset(preview.origin + "/d")}
    folder.crawl(live, "--from", preview.origin, "--check", code=1)
    assert sorted(folder.records) == ["/", "/a", "/b", "/c", "/d"]
    assert folder.broken == [("/lost", "404", "/")]
    assert preview.origin not in folder.text("results.csv") + folder.text("crawled.txt")
    assert preview.request("/logo").headers["Referer"] == preview.url
    assert not live.requests


def test_a_preview_that_keeps_the_sites_path(serve, folder):
    live, preview = serve({}), serve({"/v2/": links("/v2/a"), "/v2/a": "A"})
    folder.crawl(live, "--from", preview.origin, "--check", seed="/v2/")
    assert sorted(folder.records) == ["/v2/", "/v2/a"]


def test_a_preview_under_a_path_of_its_own(serve, folder):
    live, preview = serve({}), serve({"/pr-7/": links("a"), "/pr-7/a": "A"})
    folder.crawl(live, "--from", preview.origin + "/pr-7/", "--check", seed="/v2/")
    assert sorted(folder.records) == ["/v2/", "/v2/a"]


def test_credentials_go_to_the_preview_alone(serve, folder):
    live, other = serve({}), serve({"/": ""})
    preview = serve({"/": links(other.url)})
    folder.crawl(live, "--from", preview.origin.replace("//", "//ann:s3cret@"), "-H", "X-Token: s3cret", "--check")
    sent, outward = preview.request("/").headers, other.request("/").headers
    assert (sent["X-Token"], sent["Authorization"]) == ("s3cret", "Basic YW5uOnMzY3JldA==")
    assert (outward["X-Token"], outward["Authorization"]) == (None, None)
    assert not folder.holds("s3cret") and not live.requests


def test_a_preview_that_is_gone_is_not_replaced_by_the_live_site(serve, folder):
    live, preview = serve({"/": "Live"}), serve({"/": "Preview"})
    folder.crawl(live, "--from", preview.origin, "--retries", 0)
    preview.close()
    folder.crawl(live, "--refresh", code=3)
    assert folder.records["/"]["text"] == "Preview" and not live.requests
