import shutil

import pytest

from tests.analyst.conftest import folder, labelled, model, posts, posts_file, run, served  # noqa: F401


@pytest.fixture(scope="package")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser):
    """A page on which no script may fail, no post's script may run, and nothing may come from elsewhere."""
    page, problems = browser.new_page(), []
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    local = ("file:", "data:", "blob:", "http://127.0.0.1:")
    page.on("request", lambda request: request.url.startswith(local) or problems.append(request.url))
    yield page
    assert page.evaluate("window.ran") is None
    page.close()
    assert problems == []
