"""Real web servers with the rules of a redirect map, beside rules of their own such as most sites have."""

import csv
import json
import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path

import pytest

from sitetrail.move.redirect_map import read_map
from sitetrail.move.servers import SERVERS
from sitetrail.move.servers.rules import rules_of
from support.command import wait_until

SEARCHED = os.pathsep.join([os.environ.get("PATH", ""), "/usr/sbin"])
NGINX, APACHE, CADDY, NODE = (shutil.which(name, path=SEARCHED) for name in ("nginx", "apache2", "caddy", "node"))
MODULES = Path("/usr/lib/apache2/modules")
# A folder in which this has run: npm install netlify-redirector@0.5 @netlify/redirect-parser@15
NETLIFY_ENGINE = os.environ.get("NETLIFY_ENGINE")

needs_nginx = pytest.mark.skipif(not NGINX, reason="nginx is not installed")
needs_apache = pytest.mark.skipif(not (APACHE and MODULES.exists()), reason="Debian's Apache is not installed")
needs_caddy = pytest.mark.skipif(not CADDY, reason="Caddy is not installed")
needs_netlify = pytest.mark.skipif(not (NODE and NETLIFY_ENGINE), reason="NETLIFY_ENGINE is not set")
on_every_server = pytest.mark.parametrize(
    "server",
    [
        pytest.param("nginx", marks=needs_nginx),
        pytest.param("nginx-map", marks=needs_nginx),
        pytest.param("apache", marks=needs_apache),
        pytest.param("htaccess", marks=needs_apache),
        pytest.param("caddy", marks=needs_caddy),
    ],
)

FILES = ("index.html", "docs/index.html", "list", "about.html", "app.php", "gone.html")
# Each serves /about from about.html, hands /app/… to app.php, and has a page of its own for 410.
OWN_RULES = {
    "nginx": """
        error_page 410 /gone.html;
        location = /favicon.ico { return 204; }
        location /app/ { rewrite ^ /app.php last; }
        location / { try_files $uri $uri/ @html; }
        location @html { if (!-f $request_filename.html) { return 404; } rewrite ^(.*)$ $1.html last; }
    """,
    "apache": """
        ErrorDocument 410 /gone.html
        RewriteRule ^/?app/ /app.php [L]
        RewriteRule ^/?(about)$ /$1.html [L]
    """,
    "caddy": """
        rewrite /app/* /app.php
        handle {
            try_files {path} {path}.html
            file_server
        }
    """,
}
CATCH_ALL = {
    "nginx": "return 308 https://elsewhere.example/;",
    "apache": "RewriteRule ^ https://elsewhere.example/ [R=308,L,QSD]",
    "caddy": "redir https://elsewhere.example/ 308",
}


def write_map(folder, rows):
    with (folder / "map.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("Old_URL", "New_URL", "Status"), *rows])
    return folder / "map.csv"


def configuration_for(folder, rows, server):
    redirect_map = read_map(write_map(folder, rows))
    assert redirect_map.bad_rows == []
    return SERVERS[server](rules_of(redirect_map))


def _nginx(home, port, lines, own, server):
    http = []
    if server == "nginx-map":
        http, lines = lines, [line.removeprefix("#   ") for line in lines if line.startswith("#   ")]
    paths = [f"{kind}_temp_path {home}/{kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")]
    start = f"daemon off; master_process off; pid {home}/pid; events {{}} http {{ access_log off; log_not_found off;"
    text = [start, *paths, *http, f"server {{ listen 127.0.0.1:{port}; root {home}/root;", *lines, own, "} }"]
    (home / "conf").write_text("\n".join(text), "utf-8")
    return [NGINX, "-e", "stderr", "-c", home / "conf"]


def _apache(home, port, lines, own, server):
    rules = "\n".join([*lines, own])
    if server == "htaccess":
        (home / "root/.htaccess").write_text(rules, "utf-8")
        rules = ""
    modules = ("mpm_prefork", "authz_core", "dir", "rewrite")
    (home / "conf").write_text(
        "".join(f"LoadModule {name}_module {MODULES}/mod_{name}.so\n" for name in modules)
        + f"ServerName localhost\nListen 127.0.0.1:{port}\nUser #65534\nGroup #65534\nPidFile {home}/pid\n"
        + f"ErrorLog {home}/errors\nDefaultRuntimeDir {home}\nDocumentRoot {home}/root\nAllowEncodedSlashes NoDecode\n"
        + f"<Directory {home}/root>\nAllowOverride All\n</Directory>\n{rules}",
        "utf-8",
    )
    return [APACHE, "-X", "-f", home / "conf"]


def _caddy(home, port, lines, own, _server):
    (home / "rules").write_text("\n".join(lines), "utf-8")
    site = f"http://:{port} {{\nbind 127.0.0.1\nroot * {home}/root\n{own}\nimport rules\n}}\n"
    (home / "Caddyfile").write_text("{\nadmin off\n}\n" + site, "utf-8")
    return [CADDY, "run", "--config", home / "Caddyfile", "--pidfile", home / "pid"]


@contextmanager
def serving(server, rows, own_rules=OWN_RULES):
    """Yields a function that asks for a target. It returns the status and the Location, less our own origin."""
    kind = server.replace("htaccess", "apache").removesuffix("-map")
    with tempfile.TemporaryDirectory() as name, socket.socket() as probe:
        home = Path(name)
        home.chmod(0o755)
        (home / "root/docs").mkdir(parents=True)
        for page in FILES:
            (home / "root" / page).write_text(page)
        configuration = configuration_for(home, rows, server.replace("htaccess", "apache"))
        assert configuration.bad_rows == []
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        command = {"nginx": _nginx, "apache": _apache, "caddy": _caddy}[kind]
        process = subprocess.Popen(
            command(home, port, configuration.lines, own_rules[kind], server),
            env={"HOME": name},
            start_new_session=True,
        )

        def ask(path, host="example.com"):
            with closing(HTTPConnection("127.0.0.1", port, timeout=30)) as connection:
                connection.request("GET", path, headers={"Host": host})
                answer = connection.getresponse()
                ask.body = answer.read().decode(errors="replace")
                location = answer.getheader("Location", "")
                return answer.status, location.removeprefix(f"http://{host}").removeprefix(f":{port}")

        def is_listening():
            with socket.socket() as knock:
                return knock.connect_ex(("127.0.0.1", port)) == 0

        try:
            wait_until(lambda: process.poll() is not None or is_listening())
            assert process.poll() is None, "the server refused these rules:\n" + "\n".join(configuration.lines)
            yield ask
        finally:
            process.kill()
            process.wait()


def ask_netlify(folder, cases):
    """For each text of a _redirects file with its targets, what Netlify's engine answers: [status, destination]."""
    script = Path(__file__).with_name("netlify.mjs")
    done = subprocess.run(
        [NODE, script, NETLIFY_ENGINE, folder / "_redirects"], input=json.dumps(cases), capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return [[tuple(answer) if answer else None for answer in answers] for answers in json.loads(done.stdout)]
