"""Moving a site: the redirect map, how it is proposed, and each server's rules."""
