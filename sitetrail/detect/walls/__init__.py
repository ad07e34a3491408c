"""A wall is what a site shows in place of its pages: a login, a maintenance page, an error or a bot challenge."""
