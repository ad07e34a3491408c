"""How HTML and CSS write an address, and what it resolves to. `link_finder.py` is built on these."""
