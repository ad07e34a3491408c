"""Learns a site's frame from its own pages, and takes it out of each."""
