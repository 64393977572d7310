"""Chromium on the graph page, as a user drives it."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright


def chromium_path():
    return next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


@contextmanager
def chromium():
    """The one on PATH, or else Playwright's own."""
    path = chromium_path()
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=path) as browser:
        yield browser


class Screen:
    def __init__(self, page):
        self.page = page
        self.requests, self.errors = [], []
        page.on("request", lambda request: self.requests.append(request.url))
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("dialog", lambda dialog: self.errors.append(dialog.message) or dialog.dismiss())

    def open(self, url):
        self.page.goto(url)
        self.settle()

    def settle(self):
        self.page.locator("#stage[aria-busy=false]").wait_for(state="attached", timeout=120_000)

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.settle()

    def click(self, locator):
        locator.click()
        self.settle()

    def find(self, query):
        self.press("/")
        self.page.keyboard.type(query)
        self.press("Enter")

    def node(self, name):
        return self.page.get_by_role("group", name=name, exact=True)

    def lit_rows(self):
        """From left to right."""
        return self.page.locator("#canvas .row.lit").evaluate_all(
            """rows => rows.sort((a, b) => a.getBoundingClientRect().x - b.getBoundingClientRect().x)
                           .map(row => row.firstChild.textContent)"""
        )

    def lit_nodes(self):
        return sorted(self.page.locator(".node.lit").evaluate_all("all => all.map(node => node.ariaLabel)"))

    def are_in_view(self, locator):
        stage = self.page.locator("#stage").evaluate("stage => stage.getBoundingClientRect()")
        boxes = locator.evaluate_all("all => all.map(each => each.getBoundingClientRect())")
        return bool(boxes) and all(
            stage[start] <= box[start] and box[end] <= stage[end]
            for box in boxes
            for start, end in (("left", "right"), ("top", "bottom"))
        )

    def scale(self):
        return float(self.camera().partition("scale(")[2].partition(")")[0])

    def camera(self):
        return self.page.locator("#canvas").get_attribute("style")
