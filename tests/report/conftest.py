"""Fixtures for the graph page in Chromium, at a projector's 1280x720."""

import os

import pytest
from playwright.sync_api import expect

from lab.lineage.contracts.contract import load_contract
from lab.lineage.model.sources import lineage_of
from lab.report.page import page_html
from tests.report.browser import Screen, chromium, chromium_path

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    if not chromium_path() and not os.environ.get("LAB_TEST_REQUIRE_ALL"):
        pytest.skip("Chromium is not on the PATH")
    with chromium() as browser:
        yield browser


@pytest.fixture
def screen(browser):
    with browser.new_page(viewport={"width": 1280, "height": 720}) as page:
        screen = Screen(page)
        yield screen
        assert screen.errors == []


@pytest.fixture
def load(screen, tmp_path):
    """Open a page's HTML from a file."""

    def load(html, address=""):
        (tmp_path / "page.html").write_text(html, encoding="utf-8")
        screen.page.goto("about:blank")
        screen.page.goto((tmp_path / "page.html").as_uri() + address)
        if html.startswith("<!doctype"):
            screen.settle()
        return screen.page

    return load


@pytest.fixture
def show(load):
    def show(events, contract=None, wrap=str, address="", **options):
        lineage = lineage_of(events, store="events")
        page = page_html(lineage, contract and load_contract(contract), events=events, **options)
        return load(wrap(page), address)

    return show
