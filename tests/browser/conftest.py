import os

import pytest
from playwright.sync_api import expect, sync_playwright

from reviewbench.domain.vocabulary import Role
from tests.browser.serving import Server, find_chromium, launch_chromium

PATIENCE_MS = 45_000
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="package")
def browser():
    if not find_chromium():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on PATH, and CHROMIUM names none")
    with sync_playwright() as playwright:
        yield launch_chromium(playwright)


@pytest.fixture
def serve(browser):
    """Start a server on a study. Its log must stay free of tracebacks."""
    servers = []

    def start(study, *options):
        servers.append(Server(study, *options))
        return servers[-1]

    yield start
    for server in servers:
        server.kill()
        assert "Traceback" not in server.log.read_text(), server.log.read_text()


@pytest.fixture
def new_page(browser):
    """A page in a browser profile of its own. It must raise no script error, and break no security policy."""
    contexts, errors = [], []

    def open_page(**options):
        contexts.append(browser.new_context(viewport={"width": 1280, "height": 720}, **options))
        contexts[-1].set_default_timeout(PATIENCE_MS)
        contexts[-1].on("weberror", lambda error: errors.append(error.error))
        contexts[-1].on("console", lambda line: "Content Security Policy" in line.text and errors.append(line.text))
        return contexts[-1].new_page()

    yield open_page
    for context in contexts:
        context.close()
    assert not errors


@pytest.fixture
def sign_in(new_page):
    """Invite a person, and open their link."""

    def open_link(server, name, role=Role.RATER, **options):
        page = new_page(**options)
        page.goto(server.link(name, role))
        return page

    return open_link
