"""What the tests share: a site on loopback, the command as a process, and its folder."""
