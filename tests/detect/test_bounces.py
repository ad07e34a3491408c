"""A crawl learns that links act when one of them only leads back to its page."""

import json

import pytest
from support.command import finish, wait_until
from support.site import Answer, article, redirect

LOGIN = "-H", "Cookie: member=ada"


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


@pytest.mark.parametrize("login", [(), LOGIN])
def test_several_buttons_that_bounce_are_each_pressed_once_and_are_no_wall(serve, folder, login):
    buttons = [f"/cards/{number}/{word}" for number in range(5) for word in ("shuffle", "flip", "deal", "burn", "cut")]
    site = serve({"/": article("Cards", *buttons, "/rules"), "/rules": article("Rules")})
    site.pages |= dict.fromkeys(buttons, redirect("/"))
    folder.crawl(site, *login)
    assert sorted(target for target in site.asked if target in buttons) == sorted(buttons[:5])


def test_a_button_that_answers_with_a_page_is_no_control_page(serve, folder):
    site, pressed = board(serve, lambda number: article(f"Card {number}"))
    site.pages["/cards/11/shuffle"] = article("Card 11", "/cards/11/back")
    site.pages["/cards/11/back"] = Answer(status=403)
    folder.crawl(site, *LOGIN, "-w", 1)
    assert [target for target in pressed() if "shuffle" in target] == [f"/cards/{n}/shuffle" for n in range(12)]
    assert site.asked.count("/old") > 1, "the refusal has to raise the suspicion of a wall"
