"""--documents: files other than HTML, read as pages. A kind of document is one reader, and its row in `kinds`."""
