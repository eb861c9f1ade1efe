import pytest

from support.browser import chromium


@pytest.fixture(scope="module")
def browser():
    """For one module, as Playwright's event loop would stand in the way of other tests' own."""
    with chromium() as opened:
        yield opened
