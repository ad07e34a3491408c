"""The rules that judge a link by how it is written. The policy in `domain.py` asks them."""
