"""What the HTML report says about a site, in a real browser."""

import re

from support.audited import page
from support.report import MARKUP, PRODUCTS, TITLE

from sitetrail.audit.rules import RULES
from sitetrail.model.outcomes import Status


def cards(report):
    return dict(zip(report.texts(".card > a"), report.texts(".card > p"), strict=True))


# The overview


def test_it_opens_with_the_worst_problem_what_it_means_and_what_to_do(shop):
    first, rule = shop.texts(".problem")[0], RULES["broken-link"]
    for words in (rule.title, rule.why, rule.advice, "4 findings on 71 pages", "1,230 visits"):
        assert words in first
    assert "There may be more. Other sites' links were not checked." in first
    errors, warnings, _, pages = shop.texts(".total b")
    assert (errors, warnings, pages) == ("5 errors", "3 warnings", "71 pages read")


def test_the_overview_has_none_of_the_programs_own_terms(shop, manual):
    terms = [name for name in RULES if "-" in name] + [*Status, "--", "worker", "duplicate link", "Clicks", "judged"]
    for report in (shop, manual):
        text = report.tab.text_content("#overview")
        assert [term for term in terms if term in text] == []


def test_no_rule_explains_itself_with_an_option_or_a_status_name():
    texts = [text for rule in RULES.values() for text in (rule.title, rule.why, rule.advice)]
    assert [text for text in texts if re.search(r"--[a-z]|[A-Z]+_[A-Z]+", text)] == []


def test_a_rule_with_findings_is_not_also_listed_as_not_checked(manual):
    assert "Broken links" in manual.texts(".problem h3")
    assert "Broken links" not in manual.tab.text_content("#about")
    assert "No server was timed." in manual.tab.inner_text("#gaps")


def test_the_title_names_it_and_text_stays_text(shop):
    assert (shop.tab.title(), shop.texts("h1")) == (TITLE, [TITLE])
    assert shop.go("url//a").texts("dd").count(MARKUP) == 1
    assert shop.tab.title() == f"/a error - {TITLE}"


def test_only_a_server_has_response_times(shop, manual):
    assert "How long the server took to answer" in shop.texts("figcaption")
    assert manual.texts("figcaption") == ["What the site's URLs answered", "How far pages are from the home page"]
    assert "Time" in shop.go("pages").rows()[0]
    assert "Time" not in manual.go("pages").rows()[0]
    assert "Response time" not in manual.go("url//about.html").texts("dt")


def test_an_unfinished_crawl_gives_no_all_clear(serve, folder):
    folder.crawl(serve({"/": page("home", "/a"), "/a": page("a")}), "--max-pages", "1")
    report = folder.export("html", "-o", "-")
    assert "the crawl was stopped before its end, and it has yet to read 1 URL" in report
    assert "not everything could be checked" in report
    assert "were looked for, and not found" not in report


def test_the_title_is_refused_for_other_formats(shop_folder):
    assert (
        "--title goes with --format html" in shop_folder.ask("export", "--format", "csv", "--title", "T", code=2).said
    )


# The picture


def test_a_fault_of_the_template_is_shown_once_and_colours_no_page(shop):
    assert cards(shop)["/shop/"] == "64 URLs"
    shop.click("1 finding in the site's template")
    assert [(row["What to mend"], row["Pages"]) for row in shop.rows()] == [("/terms", "71")]
    shop.go(f"url/{PRODUCTS[0]}")
    assert (shop.texts("h1 .badge"), shop.rows("findings")) == (["fine"], [])
    assert shop.column("About", "template") == ["/terms"]
    assert shop.go("url//terms").texts("h1 .badge") == ["error"]


def test_among_many_folders_those_in_trouble_are_drawn_first(manual):
    manual.click("Structure")
    assert list(cards(manual))[:4] == ["Top level", "/topic-1/", "/zz/", "/manual/"]
    assert "Not drawn: 13 more folders, none of them with errors or warnings" in manual.tab.inner_text("#view")
    assert len(cards(manual.click("Show them"))) == 73


def test_http_twins_are_in_the_folder_of_their_pages(manual):
    drawn = cards(manual.go("folder/?folders=all"))
    assert drawn["/topic-1/"] == "5 URLs, 2 with warnings"
    assert [name for name in drawn if "manual.example" in name] == []


def test_every_card_opens_as_many_urls_as_it_says(shop):
    drawn = cards(shop)
    assert list(drawn) == ["Top level", "/shop/"]
    for name, amounts in drawn.items():
        assert shop.click(name).texts("[role=status]")[0].endswith(amounts.split(",")[0] + ".")
        shop.back()


# One URL


def test_a_page_quotes_its_own_text_of_a_broken_link(shop):
    for path, text in (("/a", "KeyError"), ("/b", "ValueError")):
        details = {row.get("About"): row["Detail"] for row in shop.go(f"url/{path}").rows("findings")}
        assert details["/gone"] == f'Not found (404), linked as "{text}"'
    shop.go("url//gone").click("2 pages")
    assert shop.column("On this page") == ['linked as "KeyError"', 'linked as "ValueError"']


def test_a_404_behind_a_redirect_and_each_member_of_a_loop_are_errors(shop):
    health = {row["URL"]: row["Health"] for row in shop.go("pages").rows()}
    assert [health[path] for path in ("/moved", "/nowhere", "/loop-1", "/loop-2")] == ["error"] * 4
    assert (health["/old"], health["/help"]) == ("note", "fine")
    assert "Broken links" in shop.go("url//nowhere").column("Problem", "findings")
    assert shop.go("url//loop-2").column("Problem", "findings") == ["Redirect loops"]


def test_a_loop_shows_its_hops(shop):
    loop = next(row for row in shop.click("Redirects").rows() if row["URL"] == "/loop-1")
    assert re.findall(r"/loop-\d", loop["Leads to"]) == ["/loop-2", "/loop-1"]
    assert (loop["Hops"], loop["Ends in"]) == ("2", "Redirect loop")
    assert shop.click("/loop-1").texts("dd a.url") == ["/loop-2", "/loop-1"]


def test_an_orphan_has_no_links_in_though_a_sitemap_lists_it(shop):
    assert shop.go("pages?search=/orphan").column("Links in") == ["0"]
    assert "Links in 0 links" in shop.click("/orphan").texts("h2")


def test_links_in_count_those_through_a_redirect_and_name_it(shop):
    assert shop.go("url//nowhere").rows("links-in") == [
        {"From": "/", "Title": "All about home", "Through the redirect": "/moved"}
    ]
    assert shop.go("url//a").rows("links-in") == [{"From": "/", "Title": "All about home"}]


def test_a_file_has_the_pages_and_style_sheets_that_load_it(shop):
    files = {row["URL"]: (row["Kind"], row["Links in"]) for row in shop.click("Files").rows()}
    assert (files["/site.css"], files["/boot.png"]) == (("Style sheet", "71"), ("Image", "1"))
    assert "Links in 71 links" in shop.click("/site.css").texts("h2")
    assert shop.click("/paper.png").column("From", "links-in") == ["/site.css"]


def test_an_unknown_view_says_so(shop):
    for route in ("nothing", "constructor", "url/%E0", "rule/x", "finding/broken-link/99"):
        assert shop.go(route).texts("h1") == ["This report has no such view"]


# Changes


def test_changes_open_with_what_got_worse_and_then_what_was_mended(shop):
    shop.click("Changes")
    assert re.fullmatch(r"Changes since \d+ \w+ \d{4}(, \d\d:\d\d)?", shop.texts("h1")[0])
    assert shop.texts("h2") == ["What got worse", "What was mended", "The trend", "Other changes"]
    groups = shop.texts("h3")
    assert groups[0].startswith("error No longer indexable: 1 page")
    assert groups[1] == "error Broken links 1 new finding"
    assert groups[-4:] == ["mended Broken links 1 finding", "Gone 1 URL", "Added 1 URL", "Changed 66 URLs"]
    assert (shop.column("URL", "new-broken-link"), shop.column("URL", "mended-broken-link")) == (["/sale"], ["/typo"])
    assert shop.texts(".amount")[:2] == ["71 pages", "70 pages"]


def test_a_first_crawl_has_no_changes(manual):
    assert "Changes" not in manual.texts("nav a")
