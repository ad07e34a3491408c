"""--config FILE: settings that live in a repository."""

import pytest
from support.build import ORIGIN, Build
from support.command import run
from support.site import links

import sitetrail

SETTINGS = f'seed = "{ORIGIN}/"\nfrom = "public"\ncheck = true\nno_external = true\nproject = "links"\n'


@pytest.fixture
def check(tmp_path):
    """Runs in a repository whose build and settings are in docs/."""
    (tmp_path / "docs").mkdir()
    Build(tmp_path / "docs/public", {"index.html": links("/known", "/drafts/x")})

    def with_file(text, *options, encoding="utf-8", code=0):
        (tmp_path / "docs/sitetrail.toml").write_bytes(text.encode(encoding))
        return run("--config", "docs/sitetrail.toml", *options, cwd=tmp_path, code=code).said

    return with_file


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_its_paths_are_relative_to_it(check, tmp_path, encoding):
    (tmp_path / "docs/known.csv").write_text(f"URL,Found_On\n{ORIGIN}/known,{ORIGIN}/\n")
    text = SETTINGS + 'baseline = "known.csv"\nignore-url = ["/drafts/"]\noutput = "urls.csv"\n'
    assert "1 broken (0 new)" in check(text.replace("\n", "\r\n"), encoding=encoding)
    assert (tmp_path / "docs/links/broken.csv").exists() and (tmp_path / "docs/urls.csv").exists()


def test_the_command_line_wins(check, tmp_path):
    options = "https://other.test/", "-p", "typed", "--ignore-url", "/known"
    said = check(SETTINGS + 'ignore_url = ["/drafts/"]', *options, code=1)
    assert "1 broken link:\n404  https://other.test/drafts/x" in said
    assert (tmp_path / "typed/broken.csv").exists() and not (tmp_path / "docs/links").exists()


def test_a_deleted_line_does_not_live_on_in_the_project_folder(check):
    check(SETTINGS + 'ignore_url = ["/drafts/", "/known"]')
    assert "2 broken links" in check(SETTINGS, code=1)


def test_a_folder_that_is_named_keeps_its_saved_settings(check):
    check(SETTINGS + 'ignore_url = ["/drafts/", "/known"]')
    assert "0 broken" in check("workers = 2", "docs/links")


def test_a_copy_of_project_toml_will_do(check, tmp_path):
    check(SETTINGS, code=1)
    saved = (tmp_path / "docs/links/project.toml").read_text("utf-8")
    assert "2 broken links" in check(saved.replace("../public", "public"), code=1)


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ('header = ["Authorization: s3cret"]', "pass --header"),
        ('cookies = "cookies.txt"', "pass --cookies"),
        ('scraper = "code.py"', "pass --scraper"),
        ("allow_private = true", "pass --allow-private"),
        ("insecure = true", "pass --insecure"),
        ('seed = "https://me:s3cret@a.test/"', "a login is never taken"),
        ('from = "http://me:s3cret@localhost:1/"', "a login is never taken"),
        ('output = "../stray.csv"', "pass --output"),
        ('output = "conf.py"', "pass --output"),
        ('from = "docs\\build"', "write / between"),
        ('basline = "a.csv"', "did you mean baseline?"),
        ('ignore_url = "/drafts/"', "must be a list"),
        ("project = 5", "must be text"),
        ("[sitetrail]\ncheck = true", "has a section"),
        ("check = yes", "not valid TOML"),
        ("check = true", "no site to crawl"),
    ],
)
def test_what_it_may_not_hold(check, tmp_path, line, complaint):
    said = check(line, code=2)
    assert complaint in said and "s3cret" not in said
    assert [path.name for path in tmp_path.iterdir()] == ["docs"]


def test_a_missing_file_is_named(tmp_path):
    assert "there is no file lost.toml" in run("--config", "lost.toml", cwd=tmp_path, code=2).said


def test_the_library_takes_it_too(check, tmp_path):
    (tmp_path / "docs/sitetrail.toml").write_text(SETTINGS)
    folder = sitetrail.crawl(ORIGIN, config=tmp_path / "docs/sitetrail.toml")
    assert [link.url for link in folder.broken()] == [ORIGIN + "/known", ORIGIN + "/drafts/x"]
