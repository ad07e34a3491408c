"""The two lists are the truth, and people edit them."""

import shutil
import threading

import pytest
from support.command import finish, wait_until
from support.site import links, tree


@pytest.fixture
def site(serve, folder):
    """A crawl that has fetched /, and has /1, /2 and /3 in its queue."""
    site = serve(tree(4) | {"/extra": "Extra", "/caf%C3%A9": "Café"})
    folder.crawl(site, "--max-pages", 1, "-w", 1)
    site.requests.clear()
    return site


def test_lines_added_deleted_and_reordered(site, folder):
    folder.write("queue.txt", "/3", "/extra", "/1")
    folder.resume()
    assert site.asked == ["/3", "/extra", "/1"]
    assert folder.skipped == {"/2": "removed"}
    assert folder.records["/extra"]["source"] == "manual"


def test_a_removed_url_can_be_queued_again(site, folder):
    folder.write("queue.txt")
    folder.resume()
    folder.write("queue.txt", "/2")
    folder.resume()
    assert site.asked == ["/2"]
    assert folder.skipped == {"/1": "removed", "/3": "removed"}


def test_a_line_moved_back_to_the_queue_is_fetched_again(site, folder):
    folder.resume()
    site.pages["/2"] = "New words"
    folder.write("crawled.txt", "/", "/1", "/3")
    folder.write("queue.txt", "/2")
    folder.resume()
    assert site.asked == ["/1", "/2", "/3", "/2"]
    assert folder.records["/2"]["text"] == folder.content["/2"]["body_text"] == "New words"
    assert len(folder.rows()) == 4


def test_a_url_in_both_lists_counts_as_crawled(site, folder):
    folder.write("crawled.txt", "/", "/2")
    folder.resume()
    assert site.asked == ["/1", "/3"]


@pytest.mark.parametrize(
    ("encoding", "ending"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\r\n"), ("utf-8", "\r")]
)
def test_lists_as_editors_save_them(site, folder, encoding, ending):
    lines = [f"  {site.origin}/1 ", "", "# later", f"{site.origin}/café\t", "/2  # a path will do", f"{site.origin}/3"]
    (folder / "queue.txt").write_bytes(ending.join(lines).encode(encoding))
    (folder / "crawled.txt").write_bytes(site.url.encode(encoding))
    folder.resume()
    assert site.asked == ["/1", "/caf%C3%A9", "/2", "/3"]
    assert folder.lines("crawled.txt") == ["/", *site.asked]


def test_a_line_that_cannot_be_fetched_is_named_and_kept(site, folder):
    (folder / "queue.txt").write_text(f"{site.origin}/1\nremember the milk\nhttps://elsewhere.example/\n")
    result = folder.resume()
    assert "line 2" in result.said and "another site" in result.said
    assert folder.skipped.items() >= {"remember the milk": "invalid", "https://elsewhere.example/": "excluded"}.items()
    assert site.asked == ["/1"]


def test_the_two_lists_alone_resume(site, folder):
    shutil.rmtree(folder.path)
    folder.write("crawled.txt", "/", "/1")
    folder.write("queue.txt", "/2", "/3")
    folder.resume()
    assert sorted(site.asked) == ["/2", "/3"]
    assert folder.lines("crawled.txt") == ["/", "/1", "/2", "/3"]


def test_a_queue_that_is_gone_is_put_back(site, folder):
    (folder / "queue.txt").unlink()
    folder.resume()
    assert site.asked == ["/1", "/2", "/3"]


def test_a_typed_url_is_no_trap_and_beats_the_rules(site, folder):
    folder.write("queue.txt", "/a/a/a/a/a/a")
    folder.resume("--exclude", "/a")
    assert site.asked == ["/a/a/a/a/a/a"]


def test_a_line_added_during_a_run_is_fetched(serve, folder):
    go_on = threading.Event()
    site = serve({"/": links("/a"), "/a": lambda _: go_on.wait(60) and "A", "/late": "Late"})
    process = folder.start(site)
    wait_until(lambda: folder.lines("crawled.txt"))
    with (folder / "queue.txt").open("a") as queue:
        queue.write(site.origin + "/late\n")
    wait_until(lambda: "/late" in site.asked)
    go_on.set()
    finish(process)
    assert folder.lines("crawled.txt") == ["/", "/a", "/late"]


def test_edited_settings_count(site, folder):
    settings = folder / "project.toml"
    settings.write_bytes(b"\xef\xbb\xbf" + settings.read_bytes().replace(b"\n", b"\r\n") + b'exclude = ["/2"] # why')
    folder.resume()
    assert site.asked == ["/1", "/3"]
    assert b"# why" in settings.read_bytes()


@pytest.mark.parametrize("name", ["pages.jsonl", "state/outlines.jsonl"])
def test_pages_whose_records_were_lost_are_fetched_again(site, folder, name):
    folder.resume()
    (folder / name).write_bytes((folder / name).read_bytes()[:-40])
    assert "lost the records of 1 page" in folder.resume().said
    assert site.asked == ["/1", "/2", "/3", "/3"]
    assert list(folder.content) == ["/", "/1", "/2", "/3"]


@pytest.mark.parametrize("name", ["pages.jsonl", "state/outlines.jsonl"])
def test_a_record_with_a_field_of_the_wrong_type_is_named(site, folder, name):
    (folder / name).write_bytes((folder / name).read_bytes().replace(b'"Page 0"', b"12345678"))
    assert "damaged at line 1" in folder.resume("--check", code=3).said


def test_a_lost_state_folder_costs_no_page(site, folder):
    shutil.rmtree(folder / "state")
    folder.resume()
    assert site.asked == ["/1", "/2", "/3"]
    assert list(folder.content) == ["/", "/1", "/2", "/3"]


@pytest.mark.parametrize("name", ["state/ledger.jsonl", "state/commit.json"])
def test_a_damaged_side_file_is_named_and_its_remedy_works(site, folder, name):
    (folder / name).write_bytes(b"#" + (folder / name).read_bytes()[1:])
    assert "is damaged" in folder.resume(code=3).said
    assert folder.lines("queue.txt") == ["/1", "/2", "/3"]
    (folder / name).unlink()
    folder.resume()
    assert list(folder.content) == ["/", "/1", "/2", "/3"]
