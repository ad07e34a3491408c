"""What a rendered page comes out as. One crawl builds them all, in tabs that are used again and again."""

from support.command import needs_chromium
from support.scripted import app, script
from support.site import Answer, links, redirect, text

pytestmark = needs_chromium


def feed(batches):
    """Each batch comes when the end of the page is in view."""
    return app(
        f"""let batch = 0; const watcher = new IntersectionObserver(async seen => {{
            if (!seen.at(-1).isIntersecting || batch == {batches}) return;
            watcher.unobserve(end); await get('/data?' + ++batch);
            app.insertAdjacentHTML('beforeend', `<p style='height: 1300px'>${{batch}}`); watcher.observe(end)
        }}); watcher.observe(end)""",
        "<hr id=end>",
    )


TALL = "<div style='height: 4000px'></div>"
STORES = """const seen = [localStorage.a, sessionStorage.a, document.cookie, window.name, ...await caches.keys()];
    show([...seen, ...(await indexedDB.databases()).map(base => base.name)].join('') || 'Clean');
    const store = () => localStorage.a = sessionStorage.a = window.name = document.cookie = 'a=1';
    store(); onpagehide = store; indexedDB.open('base'); await caches.open('cache'); await get('/slow')"""

# The name of a page: its HTML and its text.
PAGES = {
    "shadow": (
        app(
            """card.attachShadow({mode: 'open'}).innerHTML = `<style>p {}</style><slot name=head>unused</slot>
                <x-inner><slot></slot></x-inner> <slot name=none>fallback</slot>`;
            card.shadowRoot.querySelector('x-inner').attachShadow({mode: 'closed'}).innerHTML =
                '<a href=/from-shadow>inner</a> <slot></slot>'""",
            "<x-card id=card>light<b slot=head>head</b><b slot=nowhere>unseen</b></x-card>",
        ),
        "head inner light fallback",
    ),
    "declared-shadow": ("<div><template shadowrootmode=open>in <slot></slot></template>light</div>", "in light"),
    "timers": (app("await sleep(4000); show(await get('/data')); await sleep(4000); show('late')"), "data late"),
    "long-timer": (app("show('a'); await sleep(8000); show('b')"), "a b"),
    "service-worker": (app("navigator.serviceWorker.register('/worker.js'); show('a')"), "a"),
    "posted-request": (
        app("""const request = new Request('/graphql', {method: 'POST', body: new Blob(['{"query": "{a}"}'])});
            show(await get(request.clone()))"""),
        "answer",
    ),
    "timer-after-a-frame": (
        app("setInterval(Date, 99); new ResizeObserver(() => setTimeout(show, 2000, 'b')).observe(app); show('a')"),
        "a b",
    ),
    "pop-up": (app("show('text'); await sleep(20000); show('Subscribe')"), "text"),
    "long-wait-for-anything": (app("await sleep(20000); show('at last')"), "at last"),
    "debounce": (app("show('a'); const t = Date.now(); await sleep(900); show(new Date() - t >= 900)"), "a true"),
    "own-timeout": (app("show(await Promise.race([get('/slow'), sleep(100).then(() => 'gave up')]))"), "slow"),
    "cleared-timer": (app("show('a'); clearTimeout(setTimeout(show, 200, 'b'))"), "a"),
    "ticking": (
        app("setInterval(() => app.title++, 20); (f => f(f))(f => requestAnimationFrame(() => f(f))); show('a')"),
        "a",
    ),
    "polling": (app("show('a'); for (;;) await get('/poll')"), "a"),
    "channels": (
        app("new EventSource('/events'); new WebSocket('/ws').onerror = show; show('a')"),
        "a",
    ),
    "scheduler": (
        app("""const {port1, port2} = new MessageChannel(); let left = 300; show('a');
            port1.onmessage = () => left-- ? port2.postMessage(0) : show('b'); port2.postMessage(0)"""),
        "a b",
    ),
    "import": (app("show('a'); show((await import('/moved.js')).word)"), "a imported"),
    "worker": (app("show('a'); new Worker('/worker.js').onmessage = event => show(event.data)"), "a ready slow"),
    "busy-worker": (
        app("""const code = 'onmessage = () => { for (const t = Date.now(); Date.now() < t + 1300;); postMessage(1) }';
            const worker = new Worker(URL.createObjectURL(new Blob([code]))); show('a');
            worker.onmessage = () => show('b'); await sleep(1000); worker.postMessage(1)"""),
        "a b",
    ),
    "worker-busy-at-once": (
        app("""const code = 'for (const end = Date.now() + 1300; Date.now() < end;); postMessage(1)'; show('a');
            new Worker(URL.createObjectURL(new Blob([code]))).onmessage = () => show('b')"""),
        "a b",
    ),
    "no-worker": (app("show('a'); new Worker('/missing.js'); new Worker('/worker.js').terminate()"), "a"),
    "module-worker": (app("show('a'); new Worker('/module.js', {type: 'module'}).onmessage = () => show('b')"), "a b"),
    "database": (
        app("""show('a'); indexedDB.open('d').onupgradeneeded = ({target}) => {
            target.result.createObjectStore('s').put('stored', 1);
            target.onsuccess = () => target.result.transaction('s').objectStore('s').get(1).onsuccess =
                event => show(event.target.result) }"""),
        "a stored",
    ),
    "unread-body": (app("await fetch('/not-stored'); show('a')"), "a"),
    "animation": (
        app(
            "show('a'); addEventListener('animationend', () => show('b')); await get('/data'); app.className = 'in'",
            "<style>@keyframes k { to {opacity: 0} } .in {animation: k 99s} hr {animation: k 1s infinite}</style><hr>",
        ),
        "a b",
    ),
    "preloader": (app("const image = new Image(); image.onload = () => show('a'); image.src = '/a.png'"), "a"),
    "dialogs": (app("alert(1); show(confirm('Delete?')); open('/pop-up-window'); history.back()"), "false"),
    "frame": (app("onload = () => show('a')", "<iframe src=/data></iframe>"), "a"),
    "reload": (app("if (document.cookie) show('again'); else document.cookie = 'a=1', location.reload()"), "again"),
    "reload-for-ever": (app("show('a'); await sleep(3000); location.reload()"), "a"),
    "legacy": (Answer("<body><script src=/legacy.js></script>", type="text/html; charset=koi8-r"), "чай"),
    "half-a-pair": (app(r"show('a\ud800')"), "a?"),
    "redirect": (
        app("const r = await fetch('/moved.js'); show(r.redirected); show(new URL(r.url).pathname)"),
        "true /v2/main.js",
    ),
    "error-body": (app("const r = await fetch('/missing'); show(r.status); show(await r.text())"), "404 Not found"),
    "cookies": (
        Answer(
            app("await get('/session'); document.cookie = 'own=3'; show(document.cookie); show(await get('/jar'))"),
            headers={"Set-Cookie": "page=1"},
        ),
        "page=1; own=3 page=1; secret=2; own=3",
    ),
    "hidden-cookie": (
        Answer(
            app("show(document.cookie || 'none'); show(await get('/jar'))"), headers={"Set-Cookie": "a=1; httponly"}
        ),
        "none a=1",
    ),
    "half-way-down": (
        app(
            "new IntersectionObserver(async ([e]) => e.isIntersecting && show(await get('/data'))).observe(spot)",
            f"{TALL}<hr id=spot>{TALL}",
        ),
        "data",
    ),
    "debounced-scroll": (
        app(
            "let t; onscroll = () => { clearTimeout(t); t = setTimeout(() => app.textContent = scrollY > 2500, 800) }",
            TALL,
        ),
        "true",
    ),
    "scrolling-box": (
        app(
            "box.addEventListener('scroll', () => box.scrollTop > 3000 && (app.textContent = 'a'))",
            f"<div id=box style='height: 500px; overflow: auto'>{TALL}</div>",
        ),
        "a",
    ),
    "windowed-list": (
        app(
            "(onscroll = () => app.innerHTML = `<p>${scrollY / 1000 | 0}`)()",
            "<div style='height: 5500px'></div>",
        ),
        "0 1 2 3 4",
    ),
    "feed": (feed(4), "1 2 3 4"),
    **{f"stores-{number}": (app(STORES), "Clean") for number in range(6)},
}
OTHERS = {
    "/endless": feed(-1),
    "/moves": "<script src=old.js></script><a href=new>a</a><script>history.replaceState(0, '', '/v2/')</script>",
    "/leaves": "<a href=basket>a</a><script>location.replace('/shop/')</script>",
    "/old.js": script(""),
    "/graphql": text("answer"),
    "/data": text("data"),
    "/slow": Answer("slow", wait=0.3),
    "/not-stored": Answer("x" * 500_000, headers={"Cache-Control": "no-store"}),
    "/moved.js": redirect("/v2/main.js"),
    "/v2/main.js": script("export {word} from './part.js'"),
    "/v2/part.js": script("export const word = 'imported'", wait=0.2),
    "/worker.js": script("postMessage('ready'); fetch('/slow').then(r => r.text()).then(text => postMessage(text))"),
    "/module.js": script("import {word} from '/v2/part.js'; postMessage(word)", wait=1.2),
    "/legacy.js": script("document.write('чай')".encode("koi8-r")),
    "/session": Answer(headers={"Set-Cookie": "secret=2; HttpOnly"}),
    "/jar": lambda request: request.headers["Cookie"] or "",
}


def test_each_page_comes_out_as_a_person_sees_it(serve, folder):
    pages = {f"/{name}": html for name, (html, _) in PAGES.items()}
    site = serve({"/": links(*pages, "/endless", "/moves", "/leaves"), **pages, **OTHERS})
    said = folder.crawl(site, "--render", "--retries", 0).said
    records = folder.records
    assert {name: " ".join(records[f"/{name}"]["text"].split()) for name in PAGES} == {
        name: expected for name, (_, expected) in PAGES.items()
    }
    assert [url for url, record in records.items() if record["truncated"]] == ["/endless"]
    assert (records["/endless"]["truncated_fields"], records["/endless"]["text"].split()[-1]) == (["feed"], "51")
    assert "had to be cut, such as /endless" in folder.short(said)
    assert (records["/moves"]["links"], records["/leaves"]["links"]) == (["/v2/new"], ["/shop/"])
    assert "/moves,/old.js," in folder.export("links")
    assert {"/from-shadow"} == {"/from-shadow", "/events", "/a.png", "/pop-up-window", "/favicon.ico"} & set(site.asked)
    assert site.asked.count("/poll") == 10
