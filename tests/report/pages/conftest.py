"""A browser tab that notes every error and request."""

import pytest


@pytest.fixture(params=["demo", "luad"])
def folder(request):
    """A study with its `store`: a small simulated one, and one of real size."""
    return request.getfixturevalue(f"{request.param}_folder")


@pytest.fixture
def opened(page):
    """opened(folder) loads the report there. Any error or request fails the test."""
    trouble = []
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("dialog", lambda dialog: trouble.append(dialog))
    page.on("request", lambda request: request.is_navigation_request() or trouble.append(request))

    def load(folder, name="report.html"):
        page.goto((folder / name).as_uri())
        page.wait_for_selector("body.ready")
        return page

    yield load
    assert trouble == []
