import pytest
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite("support.command")

from support.command import Folder  # noqa: E402
from support.site import Site  # noqa: E402

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture
def serve():
    """Starts a site. Two sites have different ports, and so are foreign to each other."""
    sites = []

    def start(pages, **options):
        sites.append(Site(pages, **options))
        return sites[-1]

    yield start
    for site in sites:
        site.close()


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path / "project")


@pytest.fixture
def undisturbed(tmp_path):
    """The outcome of a crawl that nothing stops."""

    def crawl(site, *arguments):
        reference = Folder(tmp_path / "undisturbed")
        reference.crawl(site, *arguments)
        site.requests.clear()
        return reference.outcome()

    return crawl
