"""Bad input gets one clear line and its exit code, and loses nothing."""

import socket

import pytest
from support.command import posix_only, run
from support.site import Answer, redirect, text

SITE = "http://127.0.0.1:9/"  # never reached: each command is refused first


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["http://"], "not a valid URL"),
        (["http://[oops"], "not a valid URL"),
        (["ftp://127.0.0.1/"], "only http and https"),
        (["my_projct"], "no URL, host name or project folder"),
        (["stauts", "folder"], "did you mean status"),
        (["exprot"], "did you mean export"),
        (["status", "nowhere"], "not a project folder"),
        ([SITE, "--workers", "0"], "--workers must be above 0"),
        ([SITE, "--delay", "-1"], "--delay must be 0 or more"),
        ([SITE, "--timeout", "nan"], "--timeout must be a number"),
        ([SITE, "--max-pages", "1.5"], "--max-pages must be a whole number"),
        ([SITE, "--query", "some"], "one of tracking, remove, keep"),
        ([SITE, "--max-page", "3"], "did you mean --max-pages"),
        ([SITE, "-H", "Bearer s3cret"], "Name: value"),
        ([SITE, "--cookies", "missing.txt"], "there is no file missing.txt"),
        ([SITE, "--baseline", __file__], "goes with --check"),
        ([SITE, "--extract", "price"], "NAME=CSS"),
        ([SITE, "--extract", "price=..a"], "bad selector"),
        ([SITE, "-p", "here", "-o", "here/queue.txt"], "project's own files"),
        (["batch", "missing.txt"], "there is no file"),
    ],
)
def test_wrong_usage(tmp_path, arguments, message):
    said = run(*arguments, cwd=tmp_path, code=2).said
    assert message in said and said.count("\n") == 1
    assert "s3cret" not in said
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("settings", "code", "message"),
    [
        ("format = 4", 3, "newer sitetrail"),
        ("workers = ", 2, "not valid TOML"),
        ("wrokers = 3", 2, "did you mean workers"),
        ('exclude = "/a"', 2, "must be a list"),
        ('scraper = "evil.py"', 2, "never taken"),
        ("insecure = true", 2, "never taken"),
        ("allow_private = true", 2, "never taken"),
        ('output = "../outside.csv"', 2, "--output"),
    ],
)
def test_bad_settings(folder, settings, code, message):
    folder.path.mkdir()
    (folder / "project.toml").write_text(f'seed = "{SITE}"\n{settings}\n')
    assert message in folder.resume(code=code).said
    assert [path.name for path in folder.path.iterdir()] == ["project.toml"]


def test_another_sites_folder_is_refused(serve, folder):
    folder.crawl(serve({"/": "first"}))
    before, other = folder.outcome(), serve({"/": "second"})
    assert "belongs to" in run(other.url, "-p", folder.path, cwd=folder.path, code=2).said
    assert folder.outcome() == before and not other.requests


def test_a_mistyped_folder_is_not_taken_for_a_host(tmp_path):
    (tmp_path / "my-site.test").mkdir()
    (tmp_path / "my-site.test/queue.txt").write_text("https://my-site.test/\n")
    assert "did you mean my-site.test" in run("my-sit.test", cwd=tmp_path, code=2).said


def test_a_folder_that_cannot_be_made(tmp_path):
    (tmp_path / "file").touch()
    assert "file" in run(SITE, "-p", "file/project", cwd=tmp_path, code=3).said


@posix_only
def test_a_link_in_the_folder_is_not_written_through(serve, folder, tmp_path):
    (tmp_path / "precious").write_text("mine")
    folder.path.mkdir()
    (folder / "errors.log").symlink_to(tmp_path / "precious")
    assert "symbolic link" in folder.crawl(serve({}), code=3).said
    assert (tmp_path / "precious").read_text() == "mine"


def test_a_seed_that_nothing_listens_at(tmp_path):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        seed = f"http://127.0.0.1:{reserved.getsockname()[1]}/"
        assert "cannot reach" in run(seed, "--retries", 0, "--timeout", 3, cwd=tmp_path, code=3).said


@pytest.mark.parametrize(
    ("pages", "message"),
    [
        ({"/": Answer(status=403)}, "give a login"),
        ({"/": redirect("https://elsewhere.example/")}, "redirects to another site"),
        ({"/robots.txt": text("User-agent: *\nDisallow: /")}, "--ignore-robots"),
        ({"/robots.txt": Answer(status=500)}, "robots.txt answers 500"),
    ],
)
def test_a_seed_that_gives_no_page_stays_queued(serve, folder, pages, message):
    site = serve(pages)
    assert message in folder.crawl(site, "--retries", 0, code=3).said
    site.pages = {"/": "open now"}
    folder.resume()
    assert folder.statuses == {"/": "200"}
