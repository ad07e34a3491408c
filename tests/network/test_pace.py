"""The pace; and that nothing waits for what is not its own: a rate limit, a sick section, a hanging host."""

import itertools
import threading
import time
from collections import Counter
from email.utils import formatdate

import pytest
from support.command import IMPATIENT
from support.site import Answer, Raw, article, links, text, tree

from sitetrail.network.pacing import Pace, back_off, retry_after
from sitetrail.network.rate_limit import RateLimit

CLOCK_TICK = 0.02  # of Windows


def keeps_to(site, interval):
    """Whether the nth request after robots.txt arrived at least n intervals after it.

    None can start before robots.txt has been answered, so no delay can make this false. The gap between two arrivals
    would not do: a request that arrives late shortens the gap after it.
    """
    robots, *arrivals = sorted(request.at for request in site.requests)
    return all(at - robots > number * interval - CLOCK_TICK for number, at in enumerate(arrivals))


def test_rate_holds_over_all_workers(serve, folder):
    site = serve(tree(12))
    assert "at most 10" in folder.crawl(site, "--rate", 10).said
    assert len(site.asked) == 12 and keeps_to(site, 0.1)


def test_delay(serve, folder):
    site = serve(tree(3))
    folder.crawl(site, "-w", 1, "--delay", 0.2)
    assert len(site.asked) == 3 and keeps_to(site, 0.2)


def test_crawl_delay(serve, folder):
    site = serve(tree(4) | {"/robots.txt": text("User-agent: *\nCrawl-delay: 0.3")})
    assert "Crawl-delay 0.3" in folder.crawl(site).said
    assert len(site.asked) == 4 and keeps_to(site, 0.3)


def test_retry_after_is_waited_for_up_to_its_cap(serve, folder):
    soon, never = (Answer(status=429, headers={"Retry-After": seconds}) for seconds in (2, 86400))
    site = serve({"/": links("/a", "/b"), "/a": [soon, "A"], "/b": never})
    folder.crawl(site, "-w", 1, code=4)
    first, second = (request.at for request in site.requests if request.target == "/a")
    assert second - first > 1.9
    assert site.asked.count("/b") == 1


def test_retry_after_forms():
    assert 20 < retry_after(formatdate(time.time() + 60, usegmt=True)) <= 60
    assert retry_after("soon") == retry_after("-3") == retry_after(None) == 0


def test_a_retry_after_date_is_counted_from_the_answers_date(serve, folder):
    headers = {"Date": "Sat, 01 Jan 2000 12:00:00 GMT", "Retry-After": "Sat, 01 Jan 2000 13:00:00 GMT"}
    head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    late = Raw([f"HTTP/1.1 503 Busy\r\n{head}Content-Length: 0\r\n\r\n".encode()])
    folder.crawl(serve({"/": links("/a"), "/a": late}), code=4)
    assert "a pause of 3,600 s" in folder.text("failed.txt")


def test_back_off_grows_with_jitter():
    assert back_off(1) < back_off(3) < back_off(1000) < 40
    assert len({back_off(1) for _ in range(5)}) > 1


@pytest.mark.parametrize(
    ("answers", "slowed"),
    [([("503", 0.01)], True), ([("200", 2)] * 8, True), ([("200", 9)], False)],
)
def test_a_strained_host_is_spared_until_it_recovers(answers, slowed):
    pace = Pace(0, threading.Event())
    for status, seconds in [("200", 0.01)] * 10 + answers:
        pace.observe("", status, 0, seconds, 1)
    assert bool(pace._slowdown) == slowed
    for _ in range(50):
        pace.observe("", "200", 0, 0.01, 1)
    assert not pace._slowdown


def by_the_clock(allowed, seconds):
    spans = Counter()

    def passes(now):
        spans[now // seconds] += 1
        return spans[now // seconds] <= allowed

    return passes


def by_the_last(allowed, seconds):
    passed = []

    def passes(now):
        has_room = len(passed) < allowed or passed[-allowed] <= now - seconds
        if has_room:
            passed.append(now)
        return has_room

    return passes


def simulate(passes, pages):
    """Requests of 20 ms, on a clock of our own. Returns the seconds taken and the requests refused."""
    limit, now, refused = RateLimit(), 0.3, 0
    while pages:
        now = max(now, limit.earliest())
        limit.start(now)
        if passes(now):
            limit.passed(now)
            pages -= 1
        else:
            limit.refused(now, now + 0.02)
            refused += 1
        now += 0.02
    return now, refused


@pytest.mark.parametrize("counter", [by_the_clock, by_the_last])
@pytest.mark.parametrize(("allowed", "seconds"), [(1, 1), (8, 1), (20, 10), (30, 60), (300, 60)])
def test_a_limit_is_found_and_kept_to(counter, allowed, seconds):
    taken, refused = simulate(counter(allowed, seconds), 1500)
    assert taken < 1.6 * 1500 / allowed * seconds and refused < 0.1 * 1500


def test_a_429_that_passes_leaves_no_limit_behind():
    numbers = itertools.count()
    assert simulate(lambda _: next(numbers) != 5, 1500)[0] < 1.5 * 1500 * 0.02


def test_no_page_fails_for_a_limit_and_the_site_is_not_down(serve, folder):
    pages, passes, lock = tree(25), by_the_last(12, 1), threading.Lock()

    def answer(request):
        with lock:
            return pages.get(request.target, Answer(status=404)) if passes(request.at) else Answer(status=429)

    site = serve({})
    site.fallback = answer
    said = folder.crawl(site, "--retries", 0, "--rate", 50, patch=IMPATIENT).said
    assert len(folder.records) == 25 and "is down" not in said


def test_a_page_that_always_answers_429_fails_alone(serve, folder):
    folder.crawl(serve(tree(4) | {"/3": Answer(status=429)}), "--retries", 0, code=4)
    assert folder.lines("failed.txt") == ["/3\t429"]


@pytest.mark.parametrize(("failing", "is_strain"), [("forum", False), ("news", True)])
def test_503s_slow_the_host_only_where_pages_had_worked(failing, is_strain):
    pace = Pace(0, threading.Event())
    pace.observe("news", "200", 0, 0.01, 1)
    for _ in range(3):
        pace.observe(failing, "503", 0, 0.01, 1)
    assert pace.speaks_for_host(failing) == is_strain


def test_a_sick_section_is_not_tried_again_and_again(serve, folder):
    sick, healthy = ([f"/{part}/{number}" for number in range(40)] for part in ("forum", "news"))
    site = serve({"/": links(*itertools.chain(*zip(sick, healthy, strict=True)))})
    site.pages |= dict.fromkeys(sick, Answer(status=503)) | {path: article(path) for path in healthy}
    assert "is down" not in folder.crawl(site, "--retries", 1, "-w", 5, code=4).said
    assert set(healthy) <= folder.records.keys() and len(folder.lines("failed.txt")) == 40
    assert sum(path in sick for path in site.asked) <= 40 + 15


def test_a_host_that_never_answers_gives_its_verdict_to_its_other_links(serve, folder):
    other = serve({})
    other.fallback = Raw()
    folder.crawl(serve({"/": links(*(f"{other.url}{n}" for n in range(60)))}), "--check", code=1)
    assert [status for _, status, _ in folder.broken] == ["CONNECTION_ERROR"] * 60
    assert len(other.requests) < 20


def test_a_host_with_a_few_dead_links_is_asked_for_all(serve, folder):
    other = serve({f"/{number}": "" if number % 3 else Raw() for number in range(1, 31)})
    folder.crawl(serve({"/": links(*(other.origin + path for path in other.pages))}), "--check", "--retries", 0, code=1)
    assert sorted(int(url.removeprefix(other.url)) for url, _, _ in folder.broken) == list(range(3, 31, 3))


def test_hosts_are_asked_side_by_side_and_each_by_two_at_most(serve, folder):
    all_are_asked, busy, most = threading.Barrier(6, timeout=30), Counter(), Counter()

    def answer(request):
        host = request.headers["Host"]
        busy[host] += 1
        most[host] = max(most[host], busy[host])
        all_are_asked.wait() if request.target == "/0" else time.sleep(0.05)
        busy[host] -= 1
        return ""

    others = [serve({f"/{number}": answer for number in range(6)}) for _ in range(6)]
    folder.crawl(serve({"/": links(*(other.origin + path for other in others for path in other.pages))}), "--check")
    assert not all_are_asked.broken and max(most.values()) == 2
