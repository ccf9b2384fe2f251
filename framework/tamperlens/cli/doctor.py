"""Tries each part of a set-up, and says how to mend the ones that fail."""

from __future__ import annotations

import hashlib
import io
import shutil
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from tamperlens.api.errors import TamperlensError
from tamperlens.config import plans
from tamperlens.config import settings as configuration
from tamperlens.config.registry import installed
from tamperlens.config.settings import Settings
from tamperlens.queue import dispatch
from tamperlens.sandbox import Sandbox
from tamperlens.services import policy
from tamperlens.store.cases import summaries
from tamperlens.store.db.database import Store, revision
from tamperlens.store.files import ownership
from tamperlens.store.jobs import queue_status
from tamperlens.store.models import model_versions
from tamperlens.testing import try_out

_LOW_DISK_BYTES = 1 << 30
_FILES_TRIED = 20


@dataclass(frozen=True)
class Diagnosis:
    """All is well unless there is a `remedy`."""

    subject: str
    said: str
    remedy: str | None = None


def examine() -> Iterator[Diagnosis]:
    try:
        settings = configuration.load()
    except TamperlensError as error:
        yield Diagnosis("Settings", str(error), "Correct the TAMPERLENS_ variable, or tamperlens.toml.")
        return
    yield _try("Data folder", partial(_home, settings), "Set TAMPERLENS_HOME to a writable folder with room.")
    for problem in installed().problems:
        yield Diagnosis(f"Plugin {problem.plugin}", problem.error, "Upgrade, mend or uninstall that package.")
    for name in settings.analyzers:
        if not {name, name.replace("_", "-")} & installed().analyzers.keys() and settings.analyzers[name].enabled:
            yield Diagnosis("Settings", f"No analyzer is called {name}.", "Correct the name, or install its plugin.")
    sandbox = Sandbox(settings.memory_limit_mb)
    for analyzer in plans.enabled(settings):
        remedy = f"Correct its settings, reinstall its package, or set analyzers.{analyzer.name}.enabled = false."
        yield _try(f"Analyzer {analyzer.name}", partial(_analyzer, settings, sandbox, analyzer.name), remedy)
    sandbox.close()
    if settings.broker_url:
        yield _try("Broker", partial(_broker, settings.broker_url), "Start Redis, or correct TAMPERLENS_BROKER_URL.")
    try:
        store = Store(settings)
    except Exception as error:
        yield Diagnosis("Database", _cause(error), "Start the database, or correct TAMPERLENS_DATABASE_URL.")
        return
    with store:
        with store.read() as connection:
            yield Diagnosis("Database", f"{store.engine.dialect.name}, at revision {revision(connection)}")
            lapsed = model_versions.lapsed(connection)
        if names := policy.lapsed_analyzers(policy.in_force(store)):
            said = f"It was made with another version of {', '.join(names)}, and new files get the default thresholds."
            yield Diagnosis("Calibration", said, "Run `tamperlens calibrate` again, or with --reset.")
        for sentence in lapsed:
            yield Diagnosis("Calibration", sentence, "To keep the default instead, use `tamperlens models deactivate`.")
        remedy = "Give every machine the same database and files_url: a shared folder, or S3 with the `s3` extra."
        yield _try("Files", partial(_files, store), remedy)
        yield _try("Queue", partial(_queue, store), "Start `tamperlens worker` where that analyzer is installed.")


def _try(subject: str, test: Callable[[], str], remedy: str) -> Diagnosis:
    try:
        return Diagnosis(subject, test())
    except Exception as error:
        return Diagnosis(subject, _cause(error), remedy)


def _cause(error: Exception) -> str:
    return " ".join(str(getattr(error, "orig", error)).split()) or type(error).__name__


def _home(settings: Settings) -> str:
    settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    probe = settings.home / f"probe-{uuid.uuid4().hex}"
    probe.touch()
    probe.unlink()
    free = shutil.disk_usage(settings.home).free
    if free < _LOW_DISK_BYTES:
        raise TamperlensError(f"{settings.home} has only {free >> 20} MiB free.")
    return f"{settings.home}, {free >> 30} GiB free"


def _analyzer(settings: Settings, sandbox: Sandbox, name: str) -> str:
    own = plans.own_settings(installed().analyzer(name), settings)
    sandbox.run(try_out, name, own, time_limit=settings.choices(name).time_limit or settings.time_limit)
    return "screens a sample page"


def _broker(url: str) -> str:
    dispatch.dispatcher(url).ring()
    return "answers"


def _files(store: Store) -> str:
    # Trying a set-up must not tie the storage to whichever database is set just now.
    ownership.check(store, claim=False)
    content = uuid.uuid4().bytes
    sha256 = hashlib.sha256(content).hexdigest()
    try:
        store.models.write(io.BytesIO(content), sha256, uuid.uuid4().hex)
        store.models.read(sha256)
    finally:
        store.models.remove(sha256)
    with store.read() as connection:
        wanted = [(store.exhibits, sha256) for sha256 in summaries.newest_files(connection, _FILES_TRIED)]
        wanted += [(store.models, model.hash) for model in model_versions.active(connection).values()]
    if missing := sum(not files.has(sha256) for files, sha256 in wanted):
        raise TamperlensError(f"{missing} of the newest files and active models are not in this machine's storage.")
    return "can be written and read"


def _queue(store: Store) -> str:
    found = queue_status.status(store)
    if found.unserved:
        raise TamperlensError(f"Jobs wait for {', '.join(found.unserved)}, which no live worker offers.")
    return f"{found.counts['queued']:,} jobs queued, {len(found.workers)} live workers"
