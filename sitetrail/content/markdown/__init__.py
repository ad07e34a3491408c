"""Writes a part of a page as Markdown, and cuts that into chunks."""
