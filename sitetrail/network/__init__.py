"""Answers for URLs, wherever they come from. Nothing here knows a project folder."""
