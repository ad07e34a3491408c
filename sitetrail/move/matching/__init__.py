"""Proposes a redirect map from two crawls. `proposals.py` has the steps in their order."""
