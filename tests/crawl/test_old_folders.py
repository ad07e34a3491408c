"""A folder that an earlier release wrote opens whole."""

import json
import shutil

import pytest
from support import cut
from support.command import Folder
from support.old_folders import KINDS, fill, unpack
from support.site import Site

# What is left to ask for. A finished check begins again, as in any folder.
UNFETCHED = {"stopped": {"/b", "/moved", "/gone", "/listed", "/c"}, "killed": {"/b", "/moved"}}
UNFETCHED["killed-in-refresh"] = UNFETCHED["killed"]


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    site, reference = fill(Site({})), Folder(tmp_path_factory.mktemp("new") / "project")
    reference.crawl(site)
    yield site, reference
    site.close()


@pytest.fixture
def site(crawled):
    crawled[0].requests.clear()
    return crawled[0]


@pytest.fixture(params=[1, 2], ids="format {}".format)
def version(request):
    return request.param


def essence(folder):
    return {name: content for name, content in folder.outcome().items() if name != "records"}, list(folder.records)


@pytest.mark.parametrize("kind", KINDS)
def test_questions_are_answered_and_change_nothing(site, folder, version, kind):
    unpack(version, kind, folder, site)
    before = folder.files()
    assert json.loads(folder.ask("status", "--json").out)["partial"] == (kind in UNFETCHED)
    assert site.url in folder.ask("why", "/a").out
    assert json.loads(folder.export("json"))["/a"]["title"] == "Café"
    assert folder.files() == before and not site.requests


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "checked"])
def test_the_first_run_migrates_and_fetches_nothing_again(crawled, site, folder, version, kind):
    unpack(version, kind, folder, site)
    folder.resume()
    assert set(site.asked) == UNFETCHED.get(kind, set())
    assert essence(folder) == essence(crawled[1])
    assert "format = 3" in folder.lines("project.toml") and not list(folder.path.rglob("urls.jsonl"))


def test_a_check_is_still_known_and_can_be_repeated(site, folder, version):
    unpack(version, "checked", folder, site)
    broken = folder.broken
    assert "/lost.png,404" in folder.export("csv")
    folder.resume(code=1)
    assert sorted(folder.broken) == sorted(broken) == [("/gone", "404", "/"), ("/lost.png", "404", "/a")]


def test_diff_tells_the_same_before_and_after(site, folder, version):
    unpack(version, "refreshed", folder, site)
    before = folder.ask("diff").out
    folder.resume()
    assert "C, at first" in before and folder.ask("diff").out == before


def test_what_an_old_folder_lacks_is_unknown_until_a_refresh(site, folder, version):
    unpack(version, "finished", folder, site)
    assert "--refresh" in folder.ask("audit").out
    folder.resume("--refresh")
    assert "--refresh" not in folder.ask("audit").out
    assert json.loads(folder.ask("diff", "--json").out)["changed"] == []


def test_an_old_folder_is_compared_only_as_the_earlier_one(crawled, site, folder, version):
    unpack(version, "finished", folder, site)
    assert json.loads(folder.ask("diff", crawled[1].path, "--json").out)["changed"] == []
    assert json.loads(folder.ask("diff", folder.path, "--json").out)["changed"] == []
    assert "name the older folder first" in crawled[1].ask("diff", folder.path, code=2).said


def test_a_kill_at_any_moment_of_the_migration_loses_nothing(crawled, site, folder):
    for change in range(1, 100, 6):
        shutil.rmtree(folder.path, ignore_errors=True)
        unpack(1, "killed-in-refresh", folder, site)
        site.requests.clear()
        cut.off(folder, site, change, 0.5)
        was_migrated = "format = 3" in folder.lines("project.toml")
        folder.resume()
        assert essence(folder) == essence(crawled[1]) and set(site.asked) == UNFETCHED["killed"]
        if was_migrated:
            break
    assert was_migrated and change > 20
