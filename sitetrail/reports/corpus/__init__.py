"""A site's text, for search indexes and language models."""
