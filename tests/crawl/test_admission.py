"""The spider without the thread pool: the test runs its tasks, and chooses the order in which they finish."""

from contextlib import closing
from itertools import permutations

import pytest
from support.command import Folder
from support.site import Site, article, redirect

from sitetrail.crawling.earlier_pass import NoEarlierPass
from sitetrail.general import Project, claimed
from sitetrail.jobs.pipeline import Pipeline
from sitetrail.jobs.plan import open_project
from sitetrail.jobs.target import for_crawling
from sitetrail.model.errors import ExitCode
from sitetrail.spider import Spider

# The home page's four links are out at once. Two redirect to one page, which a third links to, and two share a link.
PAGES = {
    "/": article("Home", "/a", "/old", "/b", "/older"),
    "/a": article("A", "/shared", "/only-a"),
    "/old": redirect("/new"),
    "/b": article("B", "/new", "/shared", "/gone"),
    "/older": redirect("/new"),
    "/new": article("New", "/only-new"),
    "/shared": article("Shared"),
    "/only-a": article("Only A"),
    "/only-new": article("Only new"),
}
FIRST_LEVEL = ("/a", "/old", "/b", "/older")


@pytest.fixture(scope="module")
def site():
    with closing(Site(PAGES)) as site:
        yield site


@pytest.fixture(scope="module")
def pipeline(site, tmp_path_factory):
    target = for_crawling(site.url, str(tmp_path_factory.mktemp("unused")), {"discover": "links", "workers": 2})
    with closing(Pipeline(target.settings, target.folder)) as pipeline:
        pipeline.wait_until_ready()
        yield pipeline


@pytest.fixture
def spider(site, pipeline, folder):
    site.requests.clear()
    folder.origin = site.origin
    target = for_crawling(site.url, str(folder.path), {"discover": "links", "workers": 2})
    with claimed(target.folder, target.settings):
        project = Project(target.folder, target.settings, pipeline.policy)
        open_project(project, target, pipeline)
        yield Spider(project, pipeline.visitor, None, NoEarlierPass())


def finish(spider, task):
    spider.collect([task()])
    spider.advance()


def finish_all(spider):
    while (task := spider.next_task()) or spider.advance():
        if task:
            finish(spider, task)


def take_first_level(spider):
    finish(spider, spider.next_task())
    return {path: spider.next_task() for path in FIRST_LEVEL}


@pytest.mark.parametrize("order", list(permutations(FIRST_LEVEL)), ids=" ".join)
def test_visits_are_admitted_in_queue_order_however_they_finish(spider, site, folder: Folder, order):
    tasks = take_first_level(spider)
    for path in order:
        finish(spider, tasks[path])
    finish_all(spider)
    assert spider.close(None) is None

    assert folder.lines("crawled.txt") == "/ /a /old /new /b /older /shared /only-a /only-new /gone".split()
    assert {url: (record["depth"], record["found_on"]) for url, record in folder.records.items()} == {
        "/": (0, None),
        "/a": (1, "/"),
        "/new": (1, "/old"),
        "/b": (1, "/"),
        "/shared": (2, "/a"),
        "/only-a": (2, "/a"),
        "/only-new": (2, "/new"),
    }
    assert site.repeats == 0


def test_a_visit_waits_for_those_before_it(spider, folder):
    tasks = take_first_level(spider)
    finish(spider, tasks["/b"])
    spider.checkpoint()
    assert folder.lines("crawled.txt") == ["/"]
    assert "/b" in folder.text("state/spool.jsonl")


def test_a_stall_is_an_error(spider, folder):
    take_first_level(spider)  # and never finish them
    ending = spider.close(None)
    assert ending.code is ExitCode.CANNOT_GO_ON and "stalled" in ending.reason
    assert folder.lines("queue.txt") == list(FIRST_LEVEL)
