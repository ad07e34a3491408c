"""Broken links, in the forms that a CI system shows."""
