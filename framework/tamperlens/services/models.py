"""Makes model versions: by enrolment, training, calibration or import."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from tamperlens.api.errors import Conflict, Missing, TamperlensError, WrongCall
from tamperlens.api.model import Model
from tamperlens.config import plans
from tamperlens.config.registry import installed
from tamperlens.config.settings import Settings
from tamperlens.sandbox import Sandbox
from tamperlens.services import training
from tamperlens.services.examples import on_disk
from tamperlens.services.training import Chosen, Learnt
from tamperlens.store.db.database import Store
from tamperlens.store.files.pending_writes import PendingWrite
from tamperlens.store.models import families, model_versions

FAMILY_LENGTH = 100
# A fit may be silent for far longer than the analysis of a page.
_FIT_SECONDS = 6 * 3600

Pages = Mapping[str, str]
"""The name of each stored file, by its hash."""


def enrol(
    store: Store,
    family: str,
    files: Pages,
    actor: str,
    replace: bool = False,
    cancelled: Callable[[], bool] = lambda: False,
) -> Learnt:
    """Learns a new active version of a family, from these files and those of its current version.

    Args:
        replace: Leave out the files of the current version.
        cancelled: Asked now and then. If it says so, learning stops and the family stays as it was.
    """
    check_family_name(family)
    return _change_family(store, family, lambda pages: {**({} if replace else pages), **files}, actor, cancelled)


def enrol_paths(store: Store, family: str, paths: Sequence[str | Path], actor: str, replace: bool = False) -> Learnt:
    """`enrol`, from files, folders and archives on this machine."""
    check_family_name(family)
    refused: dict[str, str] = {}
    files = {}
    with PendingWrite(store) as pending:
        with on_disk(paths, store.settings.limits, refused) as found:
            for name, path in found.items():
                with path.open("rb") as file:
                    files[pending.put(file)[0]] = name
        if not files:
            raise WrongCall("There is no file to enrol from.")
        pending.flush()
        learnt = enrol(store, family, files, actor, replace)
    learnt.refused |= refused
    return learnt


def remove_file(store: Store, family: str, name_or_hash: str, actor: str) -> Learnt:
    """Learns a family again without one of its files, given by its name or the start of its hash."""
    with store.read() as connection:
        files = families.existing(connection, family).pages
    named = [sha256 for sha256, name in files.items() if name == name_or_hash]
    named = named or [sha256 for sha256 in files if sha256.startswith(name_or_hash)]
    if len(named) > 1:
        raise WrongCall(f"{name_or_hash!r} names {len(named)} of the family's files. Give a longer hash.")
    removed = named[0] if named else None

    def the_rest(pages: Pages) -> Pages:
        if removed not in pages:
            raise Missing(f"The family {family!r} has no file {name_or_hash!r} in use.")
        if len(pages) == 1:
            raise WrongCall("This is the family's only file. Delete the family instead.")
        return {sha256: name for sha256, name in pages.items() if sha256 != removed}

    return _change_family(store, family, the_rest, actor, removed=removed)


def train(store: Store, analyzer: str, authentic: Sequence[Path], forged: Sequence[Path], actor: str) -> Learnt:
    chosen, limits = _chosen(analyzer, store.settings, "train"), store.settings.limits
    refused: dict[str, str] = {}
    with on_disk(authentic, limits, refused) as honest, on_disk(forged, limits, refused) as edited:
        learnt = _learn(store.settings, training.train, chosen, honest, edited)
    model_versions.add(store, learnt.models, actor, "model.trained")
    learnt.refused |= refused
    return learnt


def calibrate(store: Store, analyzer: str, paths: Sequence[Path], false_alarms: float, actor: str) -> Learnt:
    if not 0 < false_alarms < 1:
        raise WrongCall("The false-alarm rate is a share between 0 and 1, such as 0.01.")
    chosen = _chosen(analyzer, store.settings, "calibrate")
    refused: dict[str, str] = {}
    with on_disk(paths, store.settings.limits, refused) as honest:
        learnt = _learn(store.settings, training.calibrate, chosen, honest, false_alarms)
    model_versions.add(store, learnt.models, actor, "model.calibrated")
    learnt.refused |= refused
    return learnt


def import_model(store: Store, data: bytes, actor: str) -> Model:
    model = Model.from_bytes(data)
    installed().analyzer(str(model.card.get("analyzer")))
    if model.card.get("family") is not None:
        check_family_name(model.card["family"])
    if reason := model_versions.outdated(model.card):
        raise WrongCall(reason)
    model_versions.add(store, [model], actor)
    return model


def check_family_name(family: object) -> None:
    if not (isinstance(family, str) and 0 < len(family) <= FAMILY_LENGTH and family.isprintable()):
        raise WrongCall(f"A family's name needs from 1 to {FAMILY_LENGTH} printable characters.")
    if family != family.strip():
        raise WrongCall("A family's name cannot begin or end with a space.")


def _change_family(
    store: Store,
    family: str,
    choose: Callable[[Pages], Pages],
    actor: str,
    cancelled: Callable[[], bool] = lambda: False,
    removed: str | None = None,
) -> Learnt:
    """Learns a family's next version, from the pages that `choose` makes of its current version's.

    Learning is too slow to hold a lock. If another change comes first, this one starts again from its outcome.
    """
    chosen = [_chosen(a.name, store.settings, "enrol") for a in plans.enabled(store.settings) if a.can("enrol")]
    if not chosen:
        raise WrongCall("No analyzer that enrols families is installed and switched on.")
    with store.read() as connection:
        before = families.state(connection, family)
    while True:
        names = choose(before.pages if before else {})
        try:
            arguments = chosen, family, store.exhibits, sorted(names)
            learnt = _learn(store.settings, training.enrol, *arguments, cancelled=cancelled)
            pages = {sha256: name for sha256, name in names.items() if sha256 not in learnt.refused}
            model_versions.add_enrolment(store, family, before, learnt.models, pages, actor, removed)
            break
        except TamperlensError as error:  # Learning itself fails if the other change erased a page.
            with store.read() as connection:
                after = families.state(connection, family)
            if before and (not after or after.since != before.since):
                raise Conflict(f"The family {family!r} was deleted while it was being learnt.") from error
            if cancelled() or (after == before and not isinstance(error, Conflict)):
                raise
            before = after
    learnt.refused = {names[sha256]: cause for sha256, cause in learnt.refused.items()}
    learnt.unusual = [(names[sha256], page) for sha256, page in learnt.unusual]
    return learnt


def _chosen(name: str, settings: Settings, method: str) -> Chosen:
    analyzer = plans.switched_on(name, settings)
    if not analyzer.can(method):
        able = ", ".join(a.name for a in plans.enabled(settings) if a.can(method)) or "none"
        raise WrongCall(f"The analyzer {name} does not {method}. Those that do: {able}.")
    return name, plans.own_settings(analyzer, settings)


def _learn(
    settings: Settings, function: Callable[..., Learnt], *arguments: Any, cancelled: Callable[[], bool] = lambda: False
) -> Learnt:
    """Calls one of `training`'s functions in a sandbox of its own."""
    sandbox = Sandbox(settings.memory_limit_mb)
    try:
        learnt = sandbox.run(function, *arguments, settings.limits, time_limit=_FIT_SECONDS, abandoned=cancelled)
    except MemoryError:
        raise TamperlensError("Learning ran out of memory (memory_limit_mb).") from None
    finally:
        sandbox.close()
    if cancelled():
        raise TamperlensError("Learning was cancelled.")
    return learnt
