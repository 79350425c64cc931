"""A service with its port open, and Chromium. Any script error or policy breach fails a test."""

import shutil

import pytest

from tests.support.web_client import open_site

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture
def site(product):
    return open_site(product)


@pytest.fixture
def expect():
    from playwright.sync_api import expect

    expect.set_options(timeout=20_000)
    return expect


@pytest.fixture
def page(machine_environment):
    from playwright.sync_api import sync_playwright

    names = ("chromium", "chromium-browser", "google-chrome")
    found = (shutil.which(name, path=machine_environment["PATH"]) for name in names)
    program = next(filter(None, found), None)
    assert program, "install Chromium, and put it on PATH"
    faults = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=QUIET)
        tab = browser.new_page()
        tab.on("pageerror", faults.append)
        tab.on("console", lambda said: "Content Security" in said.text and faults.append(said.text))
        tab.on("response", lambda r: r.status < 500 or faults.append(r.url))
        tab.on("request", lambda r: r.url.startswith("http://127.0.0.1:") or faults.append(r.url))
        yield tab
        browser.close()
    assert faults == []


@pytest.fixture
def visit(page, product):
    def open_view(view):
        product.run("ingest")
        site = open_site(product)
        page.goto(f"{site.address}#/{view}")
        return site

    return open_view
