"""Each site is crawled once, and each file of tests shares one browser."""

from contextlib import contextmanager

import pytest
from support.command import CHROMIUM
from support.report import Report, report_of_manual, report_of_shop


@pytest.fixture(scope="session")
def shop_folder(tmp_path_factory):
    return report_of_shop(tmp_path_factory.mktemp("report"))


@pytest.fixture(scope="session")
def manual_folder(tmp_path_factory):
    return report_of_manual(tmp_path_factory.mktemp("report"))


@pytest.fixture(scope="module")
def open_report():
    """Whatever a test does, the report loads nothing and raises nothing."""
    if not CHROMIUM:
        pytest.skip("there is no Chromium on PATH")
    from playwright.sync_api import sync_playwright

    @contextmanager
    def opened(folder):
        tab, events = context.new_page(), []
        tab.on("request", lambda request: events.append(request.url.partition("#")[0]))
        tab.on("pageerror", lambda error: events.append(error))
        report = Report(tab, folder)
        yield report
        tab.close()
        assert set(events) == {report.address}

    with sync_playwright() as playwright:
        context = playwright.chromium.launch(executable_path=CHROMIUM).new_context()
        yield opened


@pytest.fixture
def shop(open_report, shop_folder):
    with open_report(shop_folder) as report:
        yield report


@pytest.fixture
def manual(open_report, manual_folder):
    with open_report(manual_folder) as report:
        yield report
