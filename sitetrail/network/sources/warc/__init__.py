"""Web archives: `recording` writes the records of --warc, and `replay` answers from any tool's archive for --from."""
