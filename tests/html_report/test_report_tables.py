"""Searching, sorting and saving the HTML report's tables, and finding the way back to them."""

from urllib.parse import quote

from support.report import CHINESE, LARGE_FOLDER, MARKUP, PRODUCTS


def focus(report):
    return report.tab.evaluate("document.activeElement.innerText")


def test_an_address_is_found_however_it_is_pasted(shop):
    url = shop.origin + CHINESE
    spellings = url, url.lower(), quote(url, safe=""), f" {url}#top ", url.removeprefix("http://"), CHINESE, "文档"
    shop.click("Pages")
    for pasted in (*spellings, f"{shop.origin}/zh-cn/文档", url.replace("http:", "https:")):
        assert shop.search(pasted).column("URL") == ["/zh-cn/文档"], pasted


def test_a_whole_address_matches_from_its_start_and_its_own_row_comes_first(shop):
    shop.click("Pages")
    assert shop.search(f"{shop.origin}/shop/boot-6").column("URL") == [PRODUCTS[5], *reversed(PRODUCTS[59:])]
    assert shop.search(f"{shop.origin}/boot-6").rows() == []


def test_a_search_matches_only_what_a_row_shows(shop):
    assert shop.click("Pages").search("127.0.0.1").rows() == []
    shop.go("rule/broken-link")
    assert "/shop/boot-33" not in shop.tab.inner_text("#view")
    (row,) = shop.search(f"{shop.origin}/shop/boot-33").rows()
    assert row["Found on"].startswith("/shop/boot-33 ")
    assert shop.search("valueerror").column("What to mend") == ["/gone"]


def test_a_search_among_the_pages_points_to_a_file(shop):
    shop.click("Pages").search(f"{shop.origin}/boot.png")
    assert shop.texts("[role=status]")[0].startswith("0 of 79 URLs match")
    assert shop.click("/boot.png").column("From", "links-in") == ["/b"]


def test_pages_show_their_description_and_are_sorted_by_size_and_visits(shop):
    shop.click("Pages")
    largest = shop.press("Size").rows()[0]
    assert (largest["URL"], largest["Size"], largest["Visits"]) == ("/help", "10 KB", "1,200")
    assert largest["Description"].startswith("help ")
    assert shop.press("Visits").column("URL")[:2] == ["/help", "/a"]


def test_urls_sort_naturally_and_blanks_come_last_in_both_directions(shop):
    assert shop.go("folder/shop/").press("URL").column("URL") == PRODUCTS[:50]
    for sort in ("title", "-title", "words", "-words"):
        titles = shop.go(f"directly-in/?sort={sort}").column("Title")
        assert [title is None for title in titles] == [False] * 7 + [True] * 8


def test_the_search_and_the_sort_are_in_the_address(shop):
    shop.click("Pages").search("boot-1").press("URL").press("URL")
    assert shop.tab.evaluate("location.hash") == "#/pages?search=boot-1&sort=-url"
    shop.tab.reload()
    shop.tab.wait_for_selector("#pages")
    assert shop.tab.input_value("#pages input") == "boot-1"
    assert shop.column("URL")[:2] == ["/shop/boot-19", "/shop/boot-18"]


def test_back_restores_the_search_the_scroll_and_the_focus_and_a_fresh_link_does_not(shop):
    shop.click("Pages").search("boot").press("Show more")
    shop.tab.get_by_role("link", name=PRODUCTS[3], exact=True).scroll_into_view_if_needed()
    scroll = shop.tab.evaluate("scrollY")
    assert scroll > 1000
    assert shop.click(PRODUCTS[3]).tab.evaluate("scrollY") == 0

    shop.back()
    assert (shop.tab.input_value("#pages input"), len(shop.rows())) == ("boot", 64)
    assert (shop.tab.evaluate("scrollY"), focus(shop)) == (scroll, PRODUCTS[3])

    shop.click(PRODUCTS[3]).click("Pages")
    assert (shop.tab.input_value("#pages input"), len(shop.rows())) == ("", 50)
    assert (shop.tab.evaluate("scrollY"), focus(shop)) == (0, "Pages")


def test_show_more_and_show_all_put_the_focus_on_the_first_new_row(manual):
    manual.click("Pages")
    for button, shown_before, shown in (("Show more", 50, 250), ("Show all", 250, 477)):
        urls = manual.press(button).column("URL")
        assert (len(urls), focus(manual).split()[0]) == (shown, urls[shown_before])
    assert manual.texts(".buttons") == []


def test_a_table_is_saved_as_it_is_shown_under_the_name_of_its_site(shop):
    name, rows = shop.click("Pages").press("Links in").search("onerror").save()
    assert name == f"127.0.0.1-{shop.origin.rpartition(':')[2]}-pages.csv"
    assert [(row["URL"], row["Title"]) for row in rows] == [(shop.origin + url, f"'{MARKUP}") for url in ("/b", "/a")]


def test_no_saved_cell_is_too_long_for_a_spreadsheet_and_no_page_is_lost(manual):
    name, (row,) = manual.click("Broken links").save()
    *named, _, left_out, _ = row["Found on"].split()
    assert (name, len(named) + int(left_out)) == ("manual.example-broken-links.csv", len(LARGE_FOLDER))
    assert 30_000 < len(row["Found on"]) <= 32_000
    name, rows = manual.click("and 257 more").save()
    assert name == "manual.example-broken-links-missing.html.csv"
    assert [row["Page"] for row in rows] == [manual.origin + path for path in LARGE_FOLDER]
