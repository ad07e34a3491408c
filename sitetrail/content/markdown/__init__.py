"""Writes a part of a page as Markdown."""
