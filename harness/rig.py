"""What the queue's benchmarks share: an installation of its own, on real servers on loopback."""

import os
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from harness.pictures import BUILT_INS_OFF, TRIAL_PLUGIN
from harness.servers import Postgres, Redis
from tamperlens.config import settings
from tamperlens.config.registry import installed
from tamperlens.store.db.database import Store


@dataclass
class Rig:
    folder: Path
    store: Store
    postgres: Postgres | None
    redis: Redis | None


@contextmanager
def rig(*, postgres=True, redis=True, trial=True, within=None, **variables):
    """Sets the environment for commands too. `trial` puts quick trial analyzers in place of the real ones."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=within)))
        environment = {name: value for name, value in os.environ.items() if not name.startswith("TAMPERLENS_")}
        environment |= {f"TAMPERLENS_{name}".upper(): str(value) for name, value in variables.items()}
        environment["TAMPERLENS_HOME"] = str(folder / "home")
        database = stack.enter_context(Postgres(within)) if postgres else None
        broker = stack.enter_context(Redis()) if redis else None
        if database:
            environment["TAMPERLENS_DATABASE_URL"] = database.new_database()
        if broker:
            environment["TAMPERLENS_BROKER_URL"] = broker.url
        if trial:
            environment |= BUILT_INS_OFF | {"PYTHONPATH": os.pathsep.join([str(TRIAL_PLUGIN), *filter(None, sys.path)])}
            stack.enter_context(mock.patch.object(sys, "path", [*sys.path, str(TRIAL_PLUGIN)]))
        stack.enter_context(mock.patch.dict(os.environ, environment, clear=True))
        installed.cache_clear()
        stack.callback(installed.cache_clear)
        yield Rig(folder, stack.enter_context(Store(settings.load())), database, broker)
