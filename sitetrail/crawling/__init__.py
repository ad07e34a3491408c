"""The collaborators of the spider. Each owns one concern of a crawl, with its state, and runs on the main thread."""
