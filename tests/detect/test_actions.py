"""A crawl changes nothing on the site, and no page changes what the others say."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.command import finish, wait_until
from support.site import Answer, article, links, redirect

from sitetrail.detect.links.actions import Effect, effect_of, is_acting_label
from sitetrail.detect.links.addresses import shape_of
from sitetrail.detect.links.page_links import LinkVerdict, PageLinks, needs_its_page

LOGIN = "-H", "Cookie: member=ada"
TOKEN = "9f8c1b7e42d6a0c3"
UUID = "3f2b8c1e-77aa-4c0d-9e55-0a1b2c3d4e5f"


def followed(labels, *, logged_in):
    """Of the links of one page, each with its text, those that a crawl follows."""
    page = PageLinks("/inbox/7", labels, logged_in=logged_in)

    def is_followed(url):
        effect = effect_of(url, logged_in=logged_in)
        verdict = page.verdict(url) if needs_its_page(url, logged_in=logged_in) else LinkVerdict.ORDINARY
        if effect is Effect.IN_DOUBT:
            return verdict is LinkVerdict.CONTENT
        return effect is Effect.READS and verdict not in (LinkVerdict.ACTS, LinkVerdict.MAY_ACT)

    return [url for url in labels if is_followed(url)]


@pytest.mark.parametrize(
    "target",
    [
        f"/course/view.php?id=4&hide=2&sesskey={TOKEN}",
        f"/issues/7/close?authenticity_token={TOKEN}",
        f"/admin/views/enable/front?token={TOKEN}",
        f"/index.php?task=item.publish&{TOKEN * 2}=1",
        f"/wishlist/index/add/product/3/form_key/{TOKEN}/",
        f"/ucp.php?mode=delete&hash={TOKEN}",
        f"/vote?id=3&how=up&auth={TOKEN}",
        "/teapots/?add-to-cart=31",
        "/tickets/31/delete",
        f"/jobs/{UUID}/restart/",
        "/issues/PROJ-12/reopen",
        "/posts/7-my-first-post/unpublish",
        "/posts/7/mark-as-read",
        "/docs/7/delete",
        "/todo/delete/7",
        "/orders/2024/cancel",
        "/mail/7/archive",
        "/todos/7/complete",
        "/deleteInvoice.do?id=9",
        "/blog/post_delete.php?id=9",
        "/restart?name=worker",
        "/delete-user.php?id=7",
        "/panel.php?do=rebuild",
        "/index.html?processname=worker&action=stop",
        "/index.html?action=stopall",
        "/index.html?processname=worker&action=clearlog",
        "/index.php?cmd=frobnicate&id=3",
        "/issue3?@action=retire",
        "/inbox?delete=12",
        "/files/notes.txt?delete",
        "/index.php?r=post/remove&id=3",
        "/index.php?page=delete&id=3",
        "/?q=node/7/delete",
        "/#/notes/7/delete",
    ],
)
@pytest.mark.parametrize("logged_in", [False, True])
def test_an_address_that_acts_for_anyone(target, logged_in):
    assert followed({target: ""}, logged_in=logged_in) == []


@pytest.mark.parametrize(
    "target",
    [
        "/accounts/logout/",
        "/users/sign_out",
        "/konto/abmelden",
        "/compte/d%C3%A9connexion",
        "/Account/LogOff",
        "/ucp.php?mode=logout",
        "/?logout",
        "/index.php?title=Special:UserLogout&returnto=Tea",
        "/cache/clear",
        "/admin/clear-cache?type=main",
        "/threads/7/watch",
        "/doku.php?id=start&do=edit",
        "/panel.php?do=frobnicate",
        f"/admin/notes/private/VNPcVw?token={TOKEN}",
        f"/notes/visibility?id=4&token={TOKEN}",
    ],
)
def test_an_address_that_acts_for_one_who_is_logged_in(target):
    assert [followed({target: ""}, logged_in=logged_in) for logged_in in (False, True)] == [[target], []]


@pytest.mark.parametrize(
    "target",
    [
        "/docs/api/logout",
        "/reference/sql/delete.html",
        "/docs/3.11/delete?hl=en",
        "https://docs.shop.test/container/restart/",
        "/wiki/Delete",
        "/tags/delete?page=2",
        "/blog/how-to-delete-your-account",
        "/news/2019/why-we-had-to-cancel-the-fair",
        "/2024/05/copa-del-rey/",
        "/2024/05/reset/",
        "/shop/12/smart-watch",
        "/tips/12/remove-stains",
        "/news/2024/smoking-ban",
        "/blog/2024/archive",
        "/blog/archive/2024",
        "/archive",
        "/block/812345",
        "/watch?v=abc",
        "/models/delta",
        "/films/kill-bill",
        "/products/clear-case?variant=4",
        "/users/7/posts",
        "/search?query=delete",
        "/search?q=delete&category=4",
        "/list?start=20",
        f"/list?token={TOKEN}",
        f"/inbox/7?sort=date&token={TOKEN}",
        "/index.php?action=history&title=Tea",
        "/index.php?action=showthread&id=4",
        "/index.php?action=products&cat=4",
        "/board?task=12",
        "/bank?transaction=refund",
        "/glossary?nonce=definition",
        f"/files/report.pdf?token={TOKEN}",
        "/icons/7/delete.png",
        "/photo.jpg?op=resize&id=4",
        "/tickets/31",
    ],
)
@pytest.mark.parametrize("logged_in", [False, True])
def test_an_address_that_only_looks_like_one(target, logged_in):
    assert followed({target: ""}, logged_in=logged_in) == [target]


@pytest.mark.parametrize(
    "labels",
    [
        {"/todos/7/archive": "Buy milk and two eggs", "/todos/8/archive": "Call the vet on Monday"},
        {"/todos/7/complete": "", "/todos/8/resolve": ""},
        {"/todos/7/delete-item": "x", "/todos/8/delete-item": "x"},
        {"/x.php?id=7": "Delete", "/x.php?id=8": "Delete"},
        {"/todos/7/delete_item": "Delete"},
        {"/delete-user/7": "x", "/delete-user/8": "x"},
        {"/complete/7": "Complete"},
        {"/todo.php?done=7": "Done"},
        {"/mail.php?id=7&what=send": "Send"},
        {"/services/web/restart": "Restart"},
        {"/services/web/stop": "Stop", "/services/db/stop": "Stop"},
        {"/?do=frob&id=7": "Frob", "/?do=frob&id=8": "Frob"},
        {"/delete/bob": "Delete", "/entry/delete-7": "Delete"},
        {"/index.php?aktion=loeschen&id=3": "Löschen"},
        {"/task?id=7&status=closed": "Close"},
        {"/forms/7/resubmit": "Resubmit", "/forms/8/unclaim": "Unclaim"},
    ],
)
@pytest.mark.parametrize("logged_in", [False, True])
def test_links_whose_page_shows_that_they_act(labels, logged_in):
    assert followed(labels, logged_in=logged_in) == []


@pytest.mark.parametrize(
    "labels",
    [
        {"/shop/12/lock": "Lock", "/shop/13/kettle": "Kettle"},
        {"/shop/12/lock": "A heavy lock for bicycles"},
        {"/issues?project=7&status=closed": "Closed", "/find?board=7&q=delete": "Again"},
        {"/forum/7": "Help", "/forum/7/reset-password": "Reset password", "/forum/7/hello-all": "Hello all"},
        {"/news/2024": "2024", "/news/2024/stop-smoking": "Stop smoking"},
        {"/doku.php?id=delete": "delete", "/?tag=restart": "Restart"},
        {"/lists/7/archive": "View the archive"},
        {"/tips/12/remove-stains": "Remove stains", "/tips/13/clear-drains": "Clear drains"},
        {"/?action=artikel&id=7": "Tee", "/?action=artikel&id=8": "Kaffee"},
        {"/block/5": "Block 5", "/archive/2019": "Archive"},
        {"/video/7": "Watch now", "/video/8": "Watch now", "/course/1": "Start", "/course/2": "Start"},
        {f"/forum/7?token={TOKEN}": "Next"},
        {"/cli/container/restart": "restart", "/cli/compose/restart": "Restart"},
    ],
)
@pytest.mark.parametrize("logged_in", [False, True])
def test_links_whose_page_shows_that_they_are_content(labels, logged_in):
    assert followed(labels, logged_in=logged_in) == list(labels)


@pytest.mark.parametrize(
    ("action", "label", "others"),
    [
        ("/bills/7/pay", "Pay now", ["/bills/8/frob"]),
        ("/orders/7/refund", "Refund", ["/orders/7", "/orders/8/frob"]),
        ("/orders/7/refund", "Refund", ["/orders/8/ship", "/orders/9/frob"]),
        ("/orders/7/send-invoice", "Send invoice", ["/orders/7"]),
        ("/campaigns/7/launch", "Launch now", []),
    ],
)
def test_a_button_that_stands_alone_is_no_slug(action, label, others):
    assert action not in followed({action: label, **dict.fromkeys(others, "Other")}, logged_in=True)


def test_with_a_login_a_token_on_several_links_is_against_forgery():
    assert followed({f"/cron?token={TOKEN}": "Cron", f"/compact?token={TOKEN}": "Compact"}, logged_in=True) == []


def test_a_label_acts_only_as_the_links_whole_text():
    commands = ["Log out", " Sign Out » ", "Se déconnecter", "Löschen", "削除", "Mark all read"]
    others = ["How to log out", "delete()", "Deleted scenes", "Outlook", "Archive", "Watch", ""]
    assert [label for label in commands + others if is_acting_label(label, "/x")] == commands
    assert not any(is_acting_label("Delete", href) for href in ("/wiki/Delete", "/doku.php?id=delete"))


@given(st.lists(st.sampled_from([*"/?&=%:._-#7Ж", "delete", "stop", "watch", "action", "r", "token", TOKEN])))
def test_a_login_never_makes_an_address_safer(pieces):
    target = "/" + "".join(pieces)
    assert effect_of(target, logged_in=False) <= effect_of(target, logged_in=True)
    assert set(followed({target: "Delete"}, logged_in=True)) <= set(followed({target: "Delete"}, logged_in=False))


def test_shapes():
    assert shape_of(f"https://a.test/jobs/{UUID}/restart") == "/jobs/*/restart"
    assert shape_of("/services/web/restart/") == "/services/*/restart/"
    assert shape_of("/index.html?name=web&action=stop") == "/index.html?action=stop&name=*"


def test_no_way_leads_to_an_action(serve, folder):
    home = f"""<a href=/bye>Log out</a> <a href=/n/1/x data-method=delete>x</a> <img src="/ping?csrf={TOKEN}">
        <a href=/n/2/x onclick="return confirm('Sure?')">x</a> <a href=/n/3/x hx-post=/n/3/x>x</a>"""
    site = serve({"/": home + links("/hop", "/about"), "/hop": redirect("/session/destroy"), "/about": links("/bye")})
    folder.crawl(site, *LOGIN, "--check", "--follow", "all", "--ignore-robots")
    assert sorted(site.asked) == ["/", "/about", "/hop"]
    assert folder.skipped == dict.fromkeys(["/bye", "/n/1/x", "/n/2/x", "/n/3/x", "/session/destroy"], "action")


def test_an_address_that_one_link_deletes_and_another_shows_is_read(serve, folder):
    site = serve({"/": "<a href=/notes/1 data-turbo-method=delete>x</a>" + links("/all"), "/all": links("/notes/1")})
    folder.crawl(site, *LOGIN)
    assert site.asked == ["/", "/all", "/notes/1"] and folder.skipped == {}


def test_without_a_login_a_manuals_pages_on_commands_are_read(serve, folder):
    site = serve({"/": "<a href=/cli/logout>logout</a> <a href=/cli/delete>Delete</a>"})
    folder.crawl(site, "-H", "Accept-Language: de")
    assert sorted(site.asked) == ["/", "/cli/delete", "/cli/logout"]


def test_a_queued_action_is_fetched_once_even_when_a_page_that_worked_is_needed(serve, folder):
    def home(request):
        return article("Home", "/polls/4/vote") if request.headers["Cookie"] else Answer(status=403)

    site = serve({"/": home, "/polls/4/vote": article("Thank you")})
    site.pages |= {"/polls/4/results": Answer(status=403), "/polls/4/chart": Answer(status=502)}
    folder.crawl(site, *LOGIN)
    folder.write("queue.txt", "/polls/4/vote", "/polls/4/results", "/polls/4/chart")
    folder.resume(*LOGIN, "-w", 1, "--retries", 0, code=4)
    assert site.asked.count("/polls/4/vote") == 1 and site.asked.count("/") > 1


def test_the_summary_names_the_shapes_that_were_skipped(serve, folder):
    site = serve({"/": links("/jobs/1/restart", "/jobs/2/restart", "/?action=stopall")})
    said = folder.short(folder.crawl(site).said)
    assert "/jobs/*/restart: 2 URLs skipped, such as /jobs/1/restart" in said and " ?action=stopall: 1 URL" in said
    assert site.asked == ["/"]


def test_a_sitemap_settles_a_doubt(serve, folder):
    site = serve({"/": links("/shop/12/lock", "/shop/12/delete"), "/shop/12/lock": article("Lock")})
    site.pages["/sitemap.xml"] = f"{site.origin}/shop/12/lock\n{site.origin}/shop/12/delete"
    folder.crawl(site)
    assert site.asked == ["/", "/shop/12/lock"] and folder.skipped == {"/shop/12/delete": "action"}


def test_a_doubt_that_was_settled_stays_settled_after_a_stop(serve, folder):
    site = serve({"/": links("/shop/12/lock", "/shop/13/kettle", "/mail/7/archive")})
    folder.crawl(site, "--max-pages", 1)
    folder.resume()
    assert sorted(site.asked) == ["/", "/shop/12/lock", "/shop/13/kettle"]


def board(serve, answer, address="/cards/{}/shuffle"):
    """Twelve cards, each with a button whose word no list has. The last four are on a second page."""

    def buttons(numbers):
        return "".join(f'<a href="{address.format(number)}">Shuffle</a>' for number in numbers)

    site = serve({"/": article("Cards", "/old") + buttons(range(8)), "/old": article("Old") + buttons(range(8, 12))})
    site.pages |= {address.format(number): answer(number) for number in range(12)}
    return site, lambda: [target for target in site.asked if target not in ("/", "/old", "/?msg=ok")]


@pytest.mark.parametrize(
    ("address", "answer"),
    [
        ("/cards/{}/shuffle", redirect("/")),
        ("/cards/{}/shuffle", Answer(status=204)),
        ("/cards/n{}/shuffle/", redirect("/")),
        ("/s.php?card={}", redirect("/?msg=ok", 303)),
        ("/shuffle/{}", "<meta http-equiv=refresh content='0; url=/'>"),
    ],
)
def test_after_one_link_has_bounced_back_no_more_of_its_shape_are_requested(serve, folder, address, answer):
    site, pressed = board(serve, lambda _: answer, address)
    said = folder.short(folder.crawl(site).said)
    assert pressed() == [address.format(0)] and list(folder.skipped.values()) == ["action"] * 11
    assert f"{address.format(0)} was requested once, only bounced back, and may have acted" in said
    assert json.loads(folder.ask("status", "--json").out)["actions"][0]["urls"] == 11


@pytest.mark.parametrize(
    ("label", "answer", "presses"),
    [
        ("+1", redirect("/"), 1),
        ("<i class=tick></i>", redirect("/"), 1),
        ("Valmis", redirect("/?viesti=kiitos"), 1),
        ("Valmis", "<script>history.back()</script>", 1),
        ("Avaa", redirect("/?kortti=77"), 6),
        ("Avaa", redirect("/?page=contact"), 6),
        ("Avaa", "<script src=/app.js></script>", 6),
    ],
)
def test_a_bounce_needs_no_known_word(serve, folder, label, answer, presses):
    buttons = [f"/x.php?n={number}" for number in range(6)]
    cards = article("Cards") + "".join(f'<a href="{button}">{label}</a>' for button in buttons)
    site = serve({**dict.fromkeys(["/", "/?viesti=kiitos", "/?kortti=77"], cards), **dict.fromkeys(buttons, answer)})
    folder.crawl(site, *LOGIN)
    assert set(site.asked) & set(buttons) == set(buttons[:presses])


def test_a_refresh_remembers_what_has_bounced(serve, folder):
    site, pressed = board(serve, lambda _: redirect("/"))
    folder.crawl(site)
    folder.resume("--refresh")
    assert pressed() == ["/cards/0/shuffle"]


def test_a_refusal_is_no_verdict(serve, folder):
    site, pressed = board(serve, lambda number: redirect("/") if number else Answer(status=409))
    folder.crawl(site)
    assert pressed() == ["/cards/0/shuffle", "/cards/1/shuffle"]


@pytest.mark.parametrize(
    "answer",
    [
        lambda number: redirect("/") if number == 3 else article(f"Card {number}"),
        lambda number: article(f"Card {number}") if number else redirect("/", 301),
        lambda number: redirect(f"/elsewhere/{number}"),
    ],
)
def test_a_shape_that_leads_somewhere_is_read_whole(serve, folder, answer):
    site, _ = board(serve, answer)
    folder.crawl(site)
    assert folder.skipped == {} and site.repeats == 0


def test_a_product_that_is_gone_says_nothing_about_the_others(serve, folder):
    names = ["Kettle", "Teapot", "Cup"]
    site = serve({"/": "".join(f"<a href=/p/{n}>{name}</a>" for n, name in enumerate(names)), "/p/0": redirect("/")})
    folder.crawl(site)
    assert folder.skipped == {}


def test_what_is_learned_depends_on_neither_workers_nor_stops(serve, folder, undisturbed):
    site, pressed = board(serve, lambda _: redirect("/"))
    expected = undisturbed(site, "-w", 1)
    site.pages["/old"] = [Answer(site.pages["/old"], wait=30), site.pages["/old"]]
    process = folder.start(site)
    wait_until(lambda: "/cards/0/shuffle" in folder.text("state/spool.jsonl").partition("\n")[2])
    process.kill()
    finish(process, None)
    folder.resume("--max-pages", 2)
    folder.resume()
    assert folder.outcome() == expected and pressed() == ["/cards/0/shuffle"]


@pytest.mark.parametrize("workers", [1, 10])
def test_a_slow_page_bars_an_action_for_any_number_of_workers(serve, folder, workers):
    sure = "".join(f"<a href={path} data-confirm=Sure>Wipe</a>" for path in ("/hopped", "/deeper", "/beside"))
    site = serve({"/": article("Home", "/fast", "/slow", "/moved", "/beside"), "/fast": article("Fast", "/deeper")})
    site.pages |= {"/slow": Answer(sure, wait=0.5), "/moved": redirect("/hopped"), "/beside": article("Beside")}
    folder.crawl(site, *LOGIN, "-w", workers)
    assert folder.skipped == {"/hopped": "action", "/deeper": "action"}
    assert set(site.asked) == set(folder.lines("crawled.txt"))


def test_a_redirect_settles_a_doubt_only_about_its_own_thing(serve, folder):
    pages = {"/": links("/p/12", "/latest"), "/p/12": redirect("/shop/12/lock"), "/latest": redirect("/mail/7/archive")}
    folder.crawl(serve(pages | {"/shop/12/lock": article("Lock")}))
    assert folder.skipped == {"/mail/7/archive": "action"} and "/shop/12/lock" in folder.records


@pytest.mark.parametrize("login", [(), LOGIN])
def test_several_buttons_that_bounce_are_each_pressed_once_and_are_no_wall(serve, folder, login):
    buttons = [f"/cards/{number}/{word}" for number in range(5) for word in ("shuffle", "flip", "deal", "burn", "cut")]
    site = serve({"/": article("Cards", *buttons, "/rules"), "/rules": article("Rules")})
    site.pages |= dict.fromkeys(buttons, redirect("/"))
    folder.crawl(site, *login)
    assert sorted(target for target in site.asked if target in buttons) == sorted(buttons[:5])
