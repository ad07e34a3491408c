"""Pages that scripts build."""

from support.site import Answer


def app(script, html=""):
    """A page whose script may await, and can call `show(text)`, `get(url)` and `sleep(ms)`."""
    helpers = "const show = text => app.append(text + ' '), get = async (...a) => (await fetch(...a)).text();"
    helpers += "const sleep = ms => new Promise(done => setTimeout(done, ms));"
    return f"<!doctype html><div id=app></div>{html}<script>{helpers} (async () => {{ {script} }})()</script>"


def script(code, **options):
    return Answer(code, type="text/javascript", **options)
