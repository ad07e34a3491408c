"""The same --check, run again, is about the site as it is then."""

import pytest
from support.command import finish, wait_until
from support.site import Answer, links, text, tree, urlset


@pytest.mark.parametrize("again", [(), ("--refresh",)])
def test_new_breakage_is_found_and_what_is_unchanged_is_not_downloaded(serve, folder, again):
    site = serve(tree(7) | {"/6": "<img src=/logo.png>", "/logo.png": text("")}, etags=True)
    folder.crawl(site, "--check")
    site.pages["/5"] = links("/typo")
    del site.pages["/logo.png"]
    site.requests.clear()
    folder.resume("--check", *again, code=1)
    assert sorted(folder.broken) == [("/logo.png", "404", "/6"), ("/typo", "404", "/5")]
    assert [request.target for request in site.requests if request.status == 200] == ["/5"]


def test_a_site_that_is_down_does_not_pass(serve, folder):
    site = serve(tree(3))
    folder.crawl(site, "--check")
    site.close()
    assert "cannot reach" in folder.resume("--retries", 0, code=3).said


def test_a_second_check_leaves_the_same_files(serve, folder):
    other = serve({"/there": ""})
    home = "<img src=/z.png><img src=/a.png>" + links("/gone", other.url, "/1#no", other.origin + "/there", "/2")
    folder.crawl(serve(tree(9) | {"/": home}, etags=True), "--check", code=1)
    before = folder.outcome(), folder.text("broken.csv")
    folder.resume(code=1)
    assert (folder.outcome(), folder.text("broken.csv")) == before


def test_a_stopped_check_does_not_report_a_mended_link(serve, folder):
    site = serve(tree(7) | {"/6": links("/typo")})
    folder.crawl(site, "--check", code=1)
    site.pages["/6"] = "Mended"
    assert "/typo" not in folder.resume("--max-pages", 2).said
    assert folder.broken == []


def test_a_killed_second_check_resumes(serve, folder):
    site = serve(tree(30))
    folder.crawl(site, "--check")
    site.requests.clear()
    site.pages["/20"] = [Answer(wait=100), links("/typo")]
    process = folder.start(site, "-w", 1)
    wait_until(lambda: "/20" in site.asked)
    process.kill()
    finish(process, None)
    folder.resume(code=1)
    assert folder.broken == [("/typo", "404", "/20")] and site.repeats <= 1 + 2


def test_a_dead_url_of_a_sitemap_or_of_the_user_fails_it(serve, folder):
    site = serve(tree(2))
    site.pages["/sitemap.xml"] = urlset(site.origin + "/listed")
    folder.crawl(site, "--max-pages", 1)
    folder.write("queue.txt", *folder.lines("queue.txt"), "/typed")
    folder.resume("--check", code=1)
    assert sorted(folder.broken) == [("/listed", "404", "/sitemap.xml"), ("/typed", "404", "")]


def test_it_says_how_many_links_it_left_unchecked_and_why(serve, folder):
    rules = text("User-agent: *\nDisallow: /private")
    site = serve({"/": links("/private/a", "/private/b", "/?add-to-cart=1"), "/robots.txt": rules})
    said = folder.crawl(site, "--check").said
    assert "3 unchecked" in said and "2 robots" in said and "1 action" in said
