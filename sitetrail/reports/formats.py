"""The formats of `export`. Each is one module, named here and imported when it is asked for."""

from typing import NamedTuple


class Format(NamedTuple):
    writer: str  # module:function, which takes the crawl and an open file or, if it makes several files, a path
    default_name: str = ""  # within the project folder; without one it goes to standard output
    makes: str = "stream"  # or "files" beside the path, or a "folder"


FORMATS = {
    "csv": Format("sheets.results:write_results"),
    "json": Format("sheets.results:write_json"),
    "jsonl": Format("sheets.results:write_jsonl"),
    "html": Format("html.report:write_html", "report.html"),
    "pages": Format("sheets.pages:write_pages"),
    "links": Format("sheets.links:write_links"),
    "findings": Format("sheets.findings:write_findings"),
    "xlsx": Format("sheets.workbook:write_workbook", "audit.xlsx"),
    "junit": Format("ci.junit:write_junit"),
    "sitemap": Format("sitemap:write_sitemap", "sitemap.xml", "files"),
    "redirects": Format("sheets.redirects:write_redirects"),
    "markdown": Format("corpus.markdown_tree:write_markdown_tree", "markdown", "folder"),
    "llms": Format("corpus.llms:write_llms", "llms", "folder"),
    "chunks": Format("corpus.chunks:write_chunks"),
}
