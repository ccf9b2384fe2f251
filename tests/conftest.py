import os

import pytest
from hypothesis import settings as hypothesis_settings

from harness.pictures import BUILT_INS_OFF, TRIAL_CASES, TRIAL_PLUGIN, TRIAL_STEPS
from harness.servers import Postgres, Redis
from tamperlens.config import settings
from tamperlens.config.registry import installed
from tamperlens.store.db.database import Store

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Each test has a data folder of its own, and none of the developer's settings."""
    for name in [name for name in os.environ if name.startswith("TAMPERLENS_")]:
        monkeypatch.delenv(name)
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("TAMPERLENS_HOME", str(folder))
    return folder


@pytest.fixture
def install(monkeypatch):
    """Puts a folder of plugins on the path, of this process and of those that it starts."""

    def add(folder):
        monkeypatch.syspath_prepend(folder)
        monkeypatch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)
        installed.cache_clear()

    yield add
    installed.cache_clear()


@pytest.fixture
def trial(install, monkeypatch, home):
    """Installs the trial analyzers `red`, `moody` and `shade`, and switches the built-in ones off."""
    install(TRIAL_PLUGIN)
    monkeypatch.setenv("TAMPERLENS_ANALYZERS__MOODY__GATE", str(home / "go"))
    for name, value in BUILT_INS_OFF.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def trial_steps(trial, install, monkeypatch, home):
    """Adds the trial analyzers `glare`, `drift` and `twin`, and the format `bundle`."""
    install(TRIAL_STEPS)
    monkeypatch.setenv("TRIAL_HOME", str(home))
    # Children that stay warm are known by their path, and one from another test would have that test's folder.
    monkeypatch.syspath_prepend(home)


@pytest.fixture
def trial_cases(trial, install, monkeypatch, home):
    """Adds the case analyzer `levels`, and `odd`, which needs an extract of the whole file."""
    install(TRIAL_CASES)
    monkeypatch.setenv("TRIAL_HOME", str(home))
    monkeypatch.syspath_prepend(home)


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture
def postgres_url(postgres):
    return postgres.new_database()


@pytest.fixture
def redis():
    with Redis() as server:
        yield server


@pytest.fixture
def redis_url(redis):
    return redis.url


@pytest.fixture
def sqlite_store(trial):
    with Store(settings.load()) as opened:
        yield opened


@pytest.fixture(params=["sqlite", "postgresql"])
def store(request, trial, monkeypatch):
    """A store on each database, with the trial analyzers. The environment names it, for commands and `scan`."""
    if request.param == "postgresql":
        monkeypatch.setenv("TAMPERLENS_DATABASE_URL", request.getfixturevalue("postgres_url"))
    with Store(settings.load()) as opened:
        yield opened
