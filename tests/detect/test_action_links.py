"""Which links act, by their address and their page, and which only look like it. No server is needed."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sitetrail.detect.links.actions import Effect, effect_of, is_acting_label
from sitetrail.detect.links.addresses import command_shape
from sitetrail.detect.links.page_links import LinkVerdict, PageLinks, needs_its_page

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
    assert command_shape(f"https://a.test/jobs/{UUID}/restart") == "/jobs/*/restart"
    assert command_shape("/services/web/restart/") == "/services/*/restart/"
    assert command_shape("/index.html?name=web&action=stop") == "/index.html?action=stop&name=*"
