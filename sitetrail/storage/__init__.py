"""The formats of the project folder's files, and how they are written safely."""
