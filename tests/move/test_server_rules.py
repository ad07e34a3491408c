"""`rules`: what it writes is loaded into real nginx and Apache."""

import csv
import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import quote, unquote, urljoin

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from support.command import run, wait_until

from sitetrail.domain import target, web_url
from sitetrail.move import server_rules
from sitetrail.move.redirect_map import read_map

SEARCHED = os.pathsep.join([os.environ.get("PATH", ""), "/usr/sbin"])
NGINX, APACHE = (shutil.which(name, path=SEARCHED) for name in ("nginx", "apache2"))
MODULES = Path("/usr/lib/apache2/modules")
needs_apache = pytest.mark.skipif(not (APACHE and MODULES.exists()), reason="Debian's Apache is not installed")
on_every_server = pytest.mark.parametrize(
    "server",
    [
        pytest.param("nginx", marks=pytest.mark.skipif(not NGINX, reason="nginx is not installed")),
        pytest.param("apache", marks=needs_apache),
        pytest.param("htaccess", marks=needs_apache),
    ],
)
SITE = "https://example.com"


def write_map(folder, pairs):
    with (folder / "map.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("Old_URL", "New_URL"), *pairs])
    return folder / "map.csv"


def rules_for(folder, pairs, server):
    rules = server_rules.rules_of(read_map(write_map(folder, pairs)))
    return "".join(f"{line}\n" for line in server_rules.lines(rules, server.replace("htaccess", "apache")))


def nginx_command(home, port, rules):
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    (home / "conf").write_text(
        f"daemon off; master_process off; pid {home}/pid; events {{}} http {{ access_log off; log_not_found off; "
        + "".join(f"{kind}_temp_path {home}/{kind}; " for kind in kinds)
        + f"server {{ listen 127.0.0.1:{port}; root {home}/root;\n{rules}}} }}",
        "utf-8",
    )
    return [NGINX, "-e", "stderr", "-c", home / "conf"]


def apache_command(home, port, rules):
    (home / "conf").write_text(
        "".join(
            f"LoadModule {m}_module {MODULES}/mod_{m}.so\n" for m in ("mpm_prefork", "authz_core", "dir", "rewrite")
        )
        + f"ServerName localhost\nListen 127.0.0.1:{port}\nUser #65534\nGroup #65534\nPidFile {home}/pid\n"
        + f"ErrorLog {home}/errors\nDefaultRuntimeDir {home}\nDocumentRoot {home}/root\nAllowEncodedSlashes NoDecode\n"
        + f"<Directory {home}/root>\nAllowOverride All\n</Directory>\n{rules}",
        "utf-8",
    )
    return [APACHE, "-X", "-f", home / "conf"]


@contextmanager
def serving(server, pairs):
    """Yields what asks for a target, and returns where that redirects to, or else its status."""
    with tempfile.TemporaryDirectory() as name, socket.socket() as probe:
        home = Path(name)
        home.chmod(0o755)
        (home / "root/docs").mkdir(parents=True)
        for page in ("index.html", "docs/index.html", "list"):
            (home / "root" / page).write_text("A page")
        rules = rules_for(home, pairs, server)
        if server == "htaccess":
            (home / "root/.htaccess").write_text(rules, "utf-8")
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        command = nginx_command if server == "nginx" else apache_command
        process = subprocess.Popen(command(home, port, rules * (server != "htaccess")), start_new_session=True)

        def ask(path, host="example.com"):
            with closing(HTTPConnection("127.0.0.1", port, timeout=30)) as connection:
                connection.request("GET", path, headers={"Host": host})
                answer = connection.getresponse()
                return answer.headers["Location"] if answer.status == 301 else answer.status

        try:
            wait_until(lambda: (home / "pid").exists() or process.poll() is not None)
            assert process.poll() is None, f"the server refused these rules:\n{rules}"
            yield ask
        finally:
            process.kill()
            process.wait()


@on_every_server
def test_a_server_redirects_what_the_map_names_and_nothing_else(server):
    pairs = {
        "/a.html": "/b",
        "/b": "/docs/",
        "/docs/index.html": "/docs/",
        "/part": "/docs/#part",
        "/page.php": "/pages/",
        "/page.php?id=7": "/seven/",
        "/page.php?id=7&print": "/seven/?as=pdf",
        "/?p=1": "/",
        "/list": "/list?sort=name",
        "/café $uri;x": "/thé/",
        "/latin%E9": "/latin/",
        "/a%2Fb": "/slash/",
        "/stays": "/stays",
    }
    expected = {
        "/a.html": "/docs/",
        "/a.html?utm_source=a%20b": "/docs/?utm_source=a%20b",
        "/aXhtml": 404,
        "/a.html/more": 404,
        "/docs/index.html": "/docs/",
        "/docs/": 200,
        "/part?x=1": "/docs/#part",
        "/page.php": "/pages/",
        "/page.php?id=7": "/seven/",
        "/page.php?id=77": "/pages/?id=77",
        "/page.php?id=7&print": "/seven/?as=pdf",
        "/?p=1": "/",
        "/": 200,
        "/list": "/list?sort=name",
        "/list?sort=name": 200,
        "/caf%c3%a9%20%24uri;x": "/th%C3%A9/",
        "/latin%e9": "/latin/",
        "/a%2Fb": "/slash/",
        "/a/b": 404,
        "/stays": 404,
    }
    with serving(server, [(SITE + old, SITE + new) for old, new in pairs.items()]) as ask:
        answers = {path: ask(path) for path in expected}
    assert answers == {path: SITE + end if isinstance(end, str) else end for path, end in expected.items()}


@on_every_server
def test_old_urls_of_several_hosts_are_told_apart(server):
    pairs = [(f"{SITE}/a", "https://new.example/a"), ("https://blog.example.com/a", "https://new.example/blog/a")]
    with serving(server, pairs) as ask:
        answers = [ask("/a", host) for host in ("www.example.com", "blog.example.com:80", "new.example")]
    assert answers == ["https://new.example/a", "https://new.example/blog/a", 404]


@on_every_server
def test_a_map_of_paths_redirects_on_the_host_that_was_asked(server):
    with serving(server, [("/a", "/docs/")]) as ask:
        location = urljoin("http://example.com/", ask("/a"))
    assert location.startswith("http://example.com") and target(location) == "/docs/"


SIGNS = [*"$%&'()*+,;=:@[]{}|^\"\\!~`<> .-aZ1é日", "${uri}", "$1", "%1", "%{HTTP_HOST}", "%25", "%3F", "%23", "%5C"]
pieces = st.lists(st.sampled_from(SIGNS), min_size=1, max_size=6).map(lambda signs: "".join(signs) + "x")


def address(start, path, query):
    escaped = quote(unquote(path), "$&'()*+,;=:@[]|^!")
    return web_url(f"{SITE}/{start}{escaped}" + f"?{query}" * bool(query))


@on_every_server
@settings(max_examples=6, phases=[Phase.generate])
@given(st.lists(st.tuples(pieces, st.just("") | pieces, pieces, st.just("") | pieces), min_size=60, max_size=60))
def test_whatever_an_address_holds_stays_literal(server, rows):
    pairs = [(address(f"old{n}", *row[:2]), address(f"new{n}", *row[2:])) for n, row in enumerate(rows)]
    with serving(server, pairs) as ask:
        for old, new in pairs:
            assert unquote(str(ask(target(old)))) == unquote(new), old
            assert ask(target(old)[:-1] + "y") == 404


def test_netlify_rules(tmp_path):
    pairs = [
        ("/a", "/b/"),
        ("/wiki/Help:All*", "/help/:x"),
        ("/page.php?id=7", "/seven/"),
        ("/page.php?id=7&lang=de", "/de/seven/#top"),
        ("/code", "https://code.example/a"),
    ]
    pairs = [(SITE + old, urljoin(SITE, new)) for old, new in pairs]
    assert rules_for(tmp_path, pairs, "netlify").splitlines()[1:] == [
        "/page.php id=7 lang=de /de/seven/#top 301!",
        "/page.php id=7 /seven/ 301!",
        "/a /b/ 301",
        "/wiki/Help%3AAll%2A /help/%3Ax 301",
        "/code https://code.example/a 301!",
    ]


def test_the_command_counts_what_is_still_to_review(tmp_path):
    (tmp_path / "map.csv").write_text(
        "Old_URL,New_URL,Match\n/a,/b,review\n/c,/d,Review\n/e,,review\n/f,/f,same\n/g,/h,sure\n"
    )
    done = run("rules", "map.csv", "--format", "netlify", cwd=tmp_path)
    assert done.out.splitlines()[1:] == ["/a /b 301", "/c /d 301", "/g /h 301"]
    assert "Wrote 3 redirects" in done.said and "review, and made into rules all the same: 2 rows" in done.said


def test_a_change_of_scheme_alone_makes_no_rule_that_would_loop(tmp_path):
    write_map(tmp_path, [("http://example.com/a", "https://www.example.com/a")])
    done = run("rules", "map.csv", "--format", "nginx", cwd=tmp_path)
    assert "return" not in done.out and "Only http or www changes in 1 row" in done.said


@pytest.mark.parametrize(
    ("pairs", "output", "says"),
    [
        ([("/a", "/b"), ("/b", "/a")], "rules.conf", "lines 2, 3 make a loop"),
        ([("/a", "/b"), ("/" + "c" * 5000, "/d")], "rules.conf", "line 3 of the map has an address that is too long"),
        ([("/a", "/b")], "map.csv", "would overwrite the map"),
    ],
)
def test_a_refusal_leaves_the_earlier_file(tmp_path, pairs, output, says):
    write_map(tmp_path, pairs)
    (tmp_path / "rules.conf").write_text("earlier")
    before = (tmp_path / output).read_bytes()
    assert says in run("rules", "map.csv", "--format", "nginx", "-o", output, cwd=tmp_path, code=2).said
    assert (tmp_path / output).read_bytes() == before
