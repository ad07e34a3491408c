"""A PDF holds characters at positions. This package makes lines of them, and then paragraphs and headings."""
