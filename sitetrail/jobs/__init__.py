"""What the thread pool runs beside the crawl, and the processes that help it."""
