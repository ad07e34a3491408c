"""The parts of the `batch` command: its list of sites, and the process that crawls one."""
