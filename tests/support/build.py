"""A site's build folder, described by a dict from file name to content."""

ORIGIN = "https://docs.example.test"


class Build:
    """It stands in for a `Site`. Nothing answers at its origin."""

    def __init__(self, path, files, origin=ORIGIN):
        self.path, self.origin = path, origin
        path.mkdir(exist_ok=True)
        self.write(files)

    def write(self, files):
        for name, content in files.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_bytes(content.encode() if isinstance(content, str) else content)

    def crawl(self, folder, *arguments, seed="/", **options):
        return folder.crawl(self, "--from", self.path.name, *arguments, seed=seed, **options)

    def check(self, folder, *arguments, **options):
        return self.crawl(folder, "--check", "--no-external", *arguments, **options)
