"""What can be told from a project folder. Nothing here fetches."""
