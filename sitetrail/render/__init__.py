"""The browser that runs a page's JavaScript, for --render."""
