import gc
from contextlib import ExitStack

import pytest
from hypothesis import settings
from hypothesis.internal.conjecture import providers

from support.browser import chromium, firefox
from support.installing import build_wheel, install
from support.project import Project
from support.server import serving

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=60)
settings.load_profile("seeded")
# Hypothesis also draws on the constants of whatever modules are loaded, so examples would vary with the tests' order.
pytest.MonkeyPatch().setattr(providers, "_get_local_constants", providers.Constants)
# As `main` does. Commands run in this process, where every collection would also walk all the test libraries.
gc.set_threshold(200_000)


@pytest.fixture(autouse=True)
def outside_github(monkeypatch):
    monkeypatch.delenv("GITHUB_ACTIONS", raising=False)


@pytest.fixture(autouse=True)
def own_cache(monkeypatch, tmp_path_factory):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "cache"))


@pytest.fixture
def project(tmp_path):
    (tmp_path / "project").mkdir()
    return Project(tmp_path / "project")


@pytest.fixture
def serve():
    with ExitStack() as servers:
        yield lambda answer: servers.enter_context(serving(answer))


@pytest.fixture(scope="module")
def browser():
    """For one module, as Playwright's event loop would stand in the way of other tests' own."""
    with chromium() as opened:
        yield opened


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def each_browser(request):
    if request.param == "chromium":
        yield request.getfixturevalue("browser")
    else:
        with firefox() as opened:
            yield opened


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    """The project, from a wheel built now."""
    return install(build_wheel(tmp_path_factory.mktemp("wheel")), tmp_path_factory.mktemp("environment"))


@pytest.fixture
def cluster():
    from distributed import LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "worker_dashboard_address": None}
    with LocalCluster(n_workers=2, threads_per_worker=1, scheduler_kwargs={"dashboard": False}, **options) as cluster:
        yield cluster
