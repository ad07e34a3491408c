"""The names that a site gives to its folder and its content file."""

import re

from sitetrail.domain import host_and_port


def host_label(url: str) -> str:
    """The host, in characters that any file system takes."""
    return re.sub(r"[^\w.-]", "-", host_and_port(url)[0]).strip(".") or "site"


def folder_name(url: str) -> str:
    """The default name of a site's project folder."""
    port = host_and_port(url)[1]
    return f"{host_label(url)}_{port}" if port else host_label(url)
