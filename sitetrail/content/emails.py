"""Shows the e-mail addresses that Cloudflare has hidden, as its script does in a browser."""

from sitetrail.content.document import Document, set_text
from sitetrail.content.references.elements import HIDDEN_EMAIL


def reveal_emails(document: Document) -> None:
    for node in document.body.css(f'a[href*="{HIDDEN_EMAIL}#"]'):
        node.attrs["href"] = "mailto:" + _decoded((node.attrs["href"] or "").rpartition("#")[2])
    for node in document.body.css("[data-cfemail]"):
        if address := _decoded(node.attrs["data-cfemail"] or ""):
            set_text(node, address)
            if node.tag == "a":
                node.attrs["href"] = "mailto:" + address


def _decoded(code: str) -> str:
    """The first byte is a key for the others."""
    try:
        key, *data = bytes.fromhex(code)
    except ValueError:
        return ""
    return bytes(byte ^ key for byte in data).decode(errors="replace").replace("\0", "")
