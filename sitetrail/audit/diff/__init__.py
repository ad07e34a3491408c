"""Compares two passes over a site, or two folders: what got worse, what was mended, and what else has changed."""
