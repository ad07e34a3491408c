"""Tells a page's main content from the site's frame."""
