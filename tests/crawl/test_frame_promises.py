"""The promises of a crawl hold while it learns the site's frame."""

import pytest
from support import cut
from support.command import finish, run, wait_until
from support.reading import PROSE
from support.site import Answer, links, prose

PAGES = 40
FOOT = "Fired with care in Stoke."


def page(n, foot=FOOT, more=""):
    """Every tenth page has a banner too, whose slot gets its verdict only at the end."""
    banner = "<div class=promo>Two kilns for one</div>" if n % 10 == 3 else ""
    children = links(*(f"/{child}" for child in range(3 * n + 1, min(3 * n + 4, PAGES))))
    return (
        f"<title>Topic {n}</title><div class=top>Kilns of the world {links('/')}</div>{banner}"
        f"<main><h1>Topic {n}</h1>{children}{prose(n)}{more}</main><div class=end>{foot}</div>"
    )


def pages(wait=0, **options):
    return {f"/{n or ''}": Answer(page(n, **options), wait=wait * (n % 3)) for n in range(PAGES)}


def markdowns(folder):
    return {url: record["markdown"] for url, record in folder.records.items()}


def has_frame(folder):
    return any(words in text for text in markdowns(folder).values() for words in ("Kilns of", "Two kilns", "Stoke"))


def test_no_page_keeps_the_frame_whatever_the_timing(serve, folder, undisturbed):
    site = serve(pages(wait=0.01))
    expected = undisturbed(site, "--markdown", "--read", "main", "-w", 1)
    folder.crawl(site, "--markdown", "--read", "main", "-w", 16)
    assert folder.outcome() == expected
    assert not has_frame(folder)
    assert len(folder.lines("state/frame.jsonl")) == 1  # no page's HTML is left
    assert site.repeats == 0


@pytest.mark.parametrize("has_own_box", [False, True])
def test_a_build_folder_is_read_whole_while_its_pages_stay_pending(folder, tmp_path, has_own_box):
    """A box with a name of its own is a slot that never gets a verdict, so no page is final before the end."""
    build = tmp_path / "public"
    build.mkdir()
    for n in range(PAGES):
        name = "".join(chr(ord("a") + int(digit)) for digit in str(n))
        box = f"<div class=box{name}>Glaze {n}</div>" if has_own_box else ""
        (build / f"{n or 'index'}.html").write_text(page(n) + box)
    run("https://kilns.test/", "--from", build, "-p", folder.path, "--markdown", cwd=tmp_path)
    folder.origin = "https://kilns.test"
    assert len(markdowns(folder)) == PAGES
    assert not has_frame(folder)


def test_a_limit_gives_the_frame_so_far_and_a_resume_the_same_files(serve, folder, undisturbed):
    site = serve(pages())
    expected = undisturbed(site, "--markdown")
    folder.crawl(site, "--markdown", "--max-pages", 2)
    folder.resume("--max-pages", 5)
    assert [url for url, text in markdowns(folder).items() if "Stoke" in text] == []
    folder.resume()
    assert folder.outcome() == expected


def test_a_kill_leaves_usable_records(serve, folder, undisturbed):
    site = serve(pages())
    expected = undisturbed(site, "--markdown")
    site.pages["/6"].wait = 3
    process = folder.start(site, "--markdown")
    wait_until(lambda: len(folder.lines("crawled.txt")) >= 6)
    process.kill()
    finish(process, None)
    assert prose(2)[3:-4] in markdowns(folder)["/2"]
    site.pages["/6"].wait = 0
    folder.resume()
    assert folder.outcome() == expected


@pytest.mark.parametrize("change", [25, 60, 75])
def test_a_crawl_cut_at_a_write_recovers(serve, folder, undisturbed, change):
    site = serve(pages())
    expected = undisturbed(site, "--markdown")
    cut.off(folder, site, change, 0.5, "--markdown")
    folder.crawl(site, "--markdown")
    assert folder.outcome() == expected


@pytest.mark.parametrize("etags", [True, False])
def test_a_refresh_changes_only_the_page_that_has_changed(serve, folder, etags):
    site = serve(pages(), etags=etags)
    folder.crawl(site, "--markdown")
    before = markdowns(folder)
    site.pages["/3"] = page(3, more="<p>A new sentence.</p>")
    folder.resume("--refresh")
    assert markdowns(folder) == before | {"/3": before["/3"] + "\nA new sentence.\n"}


def test_a_refresh_learns_a_new_frame(serve, folder):
    site = serve(pages(), etags=True)
    folder.crawl(site, "--markdown")
    before = markdowns(folder)
    site.pages |= pages(foot="We have moved to Delft, where the clay is better.")
    folder.resume("--refresh")
    assert markdowns(folder) == before


def test_a_refresh_downloads_the_pages_that_were_still_pending(serve, folder, undisturbed):
    site = serve(pages(), etags=True)
    expected = undisturbed(site, "--markdown")
    folder.crawl(site, "--markdown", "--max-pages", 2)
    folder.resume("--refresh")
    assert folder.outcome() == expected


def test_the_summary_names_a_page_that_kept_under_half(serve, folder):
    comments = "".join(
        f"<li class=comment><b>Reader {n}</b><p>Thanks, this helped me {n} times!</p>" for n in range(30)
    )
    post = f"<article itemtype=https://schema.org/Article><p>{PROSE * 4}</p><p>{PROSE * 3}</p></article>"
    site = serve({"/": f"{post}<ol id=comments>{comments}</ol>"})
    output = folder.crawl(site, "--markdown").said
    assert folder.records["/"]["share_kept"] < 0.5
    assert "1 page kept under half" in output
    assert "--content" in output
    assert f"% of {site.origin}/" in output
