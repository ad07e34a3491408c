"""Judgement: what is broken, what a webmaster should mend, and what has moved where. Nothing here writes or fetches."""
