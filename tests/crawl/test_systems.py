"""What Windows, macOS and odd file systems do differently, each through a fake; and the order of syncs."""

import errno
import os
import stat
from functools import partial
from pathlib import Path

import pytest
from support import windows
from support.command import finish, linux_only, posix_only, wait_until
from support.site import links, tree

from sitetrail.cli.batch import site_process
from sitetrail.storage import files, lines
from sitetrail.storage.journal import Journal


def as_windows(patience):
    patch = {"sitetrail.storage.files.SYSTEM": "win32", "sitetrail.storage.files.PATIENCE": patience}
    return {"script": windows.__file__, "patch": patch}


@linux_only
def test_no_run_moves_a_file_that_it_has_open(serve, folder, undisturbed):
    site = serve(tree(9) | {"/8": "<link rel=stylesheet href=/a.css>" + links("/1"), "/a.css": ""}, etags=True)
    folder.crawl(site, "--max-pages", 3, "--warc", **as_windows(0))
    for arguments in (["--check"], ["--refresh"], []):
        folder.resume(*arguments, **as_windows(0))
    assert folder.outcome() == undisturbed(site, "--check")


@linux_only
@pytest.mark.parametrize("arguments", [[], ["--refresh"]])
@pytest.mark.parametrize("name", ["results.csv", "queue.txt", "state/ledger.jsonl"])
def test_a_file_that_stays_open_is_named_and_nothing_is_lost(serve, folder, undisturbed, name, arguments):
    site = serve(tree(9))
    expected = undisturbed(site)
    folder.crawl(site, "--max-pages", 3)
    with (folder / name).open():
        said = folder.resume(*arguments, code=3, **as_windows(0)).said
    assert f"{folder / name}: it is open in another program" in said
    folder.resume()
    assert folder.outcome() == expected


@linux_only
def test_a_file_that_is_open_for_a_moment_is_waited_for(serve, folder):
    site = serve(tree(4))
    folder.crawl(site, "--max-pages", 1)
    with (folder / "results.csv").open():
        process = folder.start(site, **as_windows(60))
        wait_until((folder / ".results.csv.new").exists)
    finish(process)
    assert len(folder.rows()) == 4


def test_a_list_that_excel_holds_against_writing_is_named(tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError(errno.EACCES, "Permission denied")

    monkeypatch.setattr(files, "SYSTEM", "win32")
    monkeypatch.setattr(files, "PATIENCE", 0)
    monkeypatch.setattr(Path, "open", refuse)
    with pytest.raises(PermissionError, match=r"open in another program.*crawled\.txt"):
        files.append_lines(tmp_path / "crawled.txt", ["line"])


def test_a_site_of_a_batch_gets_a_process_group_on_windows(monkeypatch):
    monkeypatch.setattr("sys.platform", "win32")
    assert site_process._apart_from_terminal() == {"creationflags": 0x200}


@pytest.mark.parametrize(
    ("farewell", "outcome"),
    [(site_process.FAREWELL, (1, "a warning")), (b"", (3, "its process was killed or crashed (exit 1)"))],
)
def test_a_kill_on_windows_is_not_taken_for_broken_links(tmp_path, farewell, outcome):
    (tmp_path / "crawl.py").write_text(f"import os; os.write(2, b'a warning\\r\\n' + {farewell}); os._exit(1)")
    code, message = site_process.crawl_site(str(tmp_path / "crawl.py"), [], str(tmp_path))
    assert (code, message.partition(";")[0]) == outcome


def fail_with(number, *_):
    raise OSError(number, os.strerror(number))


@posix_only
def test_a_folder_that_cannot_be_synced_is_no_fault_but_a_failing_disk_is(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "SYSTEM", "linux")
    monkeypatch.setattr(os, "fsync", lambda fd: stat.S_ISDIR(os.fstat(fd).st_mode) and fail_with(errno.EINVAL))
    with files.replacing(tmp_path / "file", durable=True) as file:
        file.write(b"saved")
    assert (tmp_path / "file").read_bytes() == b"saved"
    monkeypatch.setattr(os, "fsync", partial(fail_with, errno.EIO))
    with pytest.raises(OSError, match="Input/output"):
        files.sync_folder(tmp_path)


@pytest.fixture
def commit(tmp_path, monkeypatch):
    """Commits a page as on some system, and returns what the disk was told, in order."""
    import fcntl

    steps, replace = [], os.replace

    def note(what, descriptor):
        inode = os.fstat(descriptor).st_ino
        path = next(path for path in (tmp_path, *tmp_path.rglob("*")) if path.stat().st_ino == inode)
        is_marked = files.size(tmp_path / files.CRAWLED) > 0
        steps.append((what, path.relative_to(tmp_path).as_posix(), is_marked))

    def run(system, full_sync=lambda descriptor, request: request == 51 and note("drive", descriptor)):
        monkeypatch.setattr(files, "SYSTEM", system)
        monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
        monkeypatch.setattr(fcntl, "fcntl", full_sync)
        monkeypatch.setattr(os, "fsync", partial(note, "sync"))
        monkeypatch.setattr(os, "replace", lambda old, new: steps.append(("rename", new.name)) or replace(old, new))
        (tmp_path / files.STATE).mkdir()
        journal = Journal(tmp_path)
        journal.write(files.PAGES, b"record\n")
        journal.replace(files.QUEUE, [b"its link\n"])
        journal.write(files.LEDGER, b"entry\n")
        journal.add_line(files.CRAWLED, "page")
        journal.commit()
        return steps

    return run


def steps_of_a_commit(barrier):
    def saving(is_marked):
        return [
            (barrier, "state/.commit.json.new", is_marked),
            ("rename", "commit.json"),
            (barrier, "state", is_marked),
        ]

    data = [("sync", name, False) for name in ("state/queue.txt.new", "state/ledger.jsonl", "pages.jsonl")]
    lists = [("rename", "queue.txt"), ("sync", "crawled.txt", True), (barrier, ".", True)]
    return [*data, *saving(False), *lists, *saving(True)]


@posix_only
@pytest.mark.parametrize(("system", "barrier"), [("linux", "sync"), ("darwin", "drive")])
def test_a_page_is_marked_crawled_only_when_its_record_and_links_are_on_disk(commit, system, barrier):
    assert commit(system) == steps_of_a_commit(barrier)


@posix_only
def test_a_share_on_macos_gets_a_plain_sync(commit):
    assert commit("darwin", partial(fail_with, errno.ENOTSUP)) == steps_of_a_commit("sync")


def test_a_log_that_is_replaced_keeps_its_last_commit_until_the_next(tmp_path):
    (tmp_path / files.STATE).mkdir()
    journal, log = Journal(tmp_path), tmp_path / files.PAGES
    journal.write(files.PAGES, b"first\n")
    journal.commit()
    journal.write(files.PAGES, b"second\n")
    journal.replace(files.PAGES, (line.upper() for line in lines.scan(log)))
    assert journal.draft(files.PAGES).read_bytes() == b"FIRST\nSECOND\n"
    journal.abandon()
    Journal(tmp_path).recover()
    assert log.read_bytes() == b"first\n"
