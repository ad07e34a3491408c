"""The formats of `export`. Each is one module, named here and imported when it is asked for."""

from typing import NamedTuple


class Format(NamedTuple):
    writer: str  # module:function, which takes the crawl and an open file or, if it makes several files, a path
    default_name: str = ""  # within the project folder; without one it goes to standard output
    makes: str = "stream"  # or "files" beside the path, or a "folder"


FORMATS = {
    "csv": Format("tables:write_results"),
    "json": Format("tables:write_json"),
    "jsonl": Format("tables:write_jsonl"),
    "html": Format("html_report:write_html", "report.html"),
    "pages": Format("sheets:write_pages"),
    "links": Format("sheets:write_links"),
    "findings": Format("findings:write_findings"),
    "junit": Format("junit:write_junit"),
    "sitemap": Format("sitemap:write_sitemap", "sitemap.xml", "files"),
    "redirects": Format("redirects:write_redirects"),
    "markdown": Format("markdown_tree:write_markdown_tree", "markdown", "folder"),
    "llms": Format("llms:write_llms", "llms", "folder"),
    "chunks": Format("chunks:write_chunks"),
}
