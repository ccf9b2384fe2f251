"""Lets admins draft, try and apply rules from the pages and over HTTP, where several may be at work at once."""

from __future__ import annotations

import json
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from tamperlens.api.errors import Conflict, WrongCall
from tamperlens.screening.judging import rules
from tamperlens.store.db.database import Store, serialise
from tamperlens.store.jobs import rejudging
from tamperlens.store.jobs.rejudging import Change
from tamperlens.store.policy import versions

MOST_LISTED = 200
_NAME_LENGTH = 180


@dataclass(frozen=True)
class Effect:
    """How many files' and cases' verdicts some rules change, and the first 200 of those `changes`.

    `confirmed` counts those that are suspicious no longer, although a reviewer saw tampering. They are listed first.
    """

    files: int
    cases: int
    confirmed: int
    changes: list[Change]

    @classmethod
    def of(cls, changes: Iterable[Change]) -> Effect:
        ordered = sorted(changes, key=lambda change: not overrules_reviewer(change))
        subjects = Counter(change.subject for change in ordered)
        return cls(subjects["file"], subjects["case"], sum(map(overrules_reviewer, ordered)), ordered[:MOST_LISTED])


def overrules_reviewer(change: Change) -> bool:
    return change.decision == "confirmed" and change.was == "suspicious"


def apply(store: Store, text: str, actor: str, replaces: int | None) -> tuple[int, Effect]:
    """Puts rules in force, and gives their version. `replaces` is the version that they were written from, or 0.

    Raises:
        Conflict: Another version has been applied since.
    """
    rules.parse(text)
    text = text.removeprefix("\ufeff")
    with store.write() as connection:
        serialise(connection)
        last = next(iter(versions.history(connection, "rules")), None)
        if last and last.body != text and replaces not in (None, last.version):
            raise Conflict(f"{last.actor} applied version {last.version} meanwhile. Make your change to that one.")
        version = versions.add(connection, "rules", text, actor)
    return version, Effect.of(rejudging.apply(store))


def with_silencing(text: str, checks: Iterable[tuple[str, str]], facts: Mapping[str, str | None]) -> str:
    """The rules, headed by one for each analyzer and cue that makes its findings notes for a file's issuer or family.

    The new rules come first, because the first that fits a finding decides on it.

    Raises:
        WrongCall: The file's `facts` name neither.
    """
    # A pattern cannot hold a plain star, and one that a file brought could silence a check for every issuer.
    named = {name: value for name in ("issuer", "family") if (value := (facts.get(name) or "").strip())}
    usable = [(name, value) for name, value in named.items() if "*" not in unicodedata.normalize("NFKC", value)]
    if not usable:
        raise WrongCall("This file names no issuer or family that a rule could match. Write the rule by hand.")
    (condition, value), known = usable[0], {rule.name for rule in rules.parse(text)}
    drafts = {}
    for analyzer, cue in checks:
        name = " ".join(f"{analyzer} {cue} is usual for {value}".split())
        name = "".join(filter(str.isprintable, name))[:_NAME_LENGTH].strip()
        when = {"analyzer": analyzer, "cue": cue, condition: value}
        conditions = ", ".join(f"{key} = {_toml(each)}" for key, each in when.items() if each)
        drafts[name] = f'[[rule]]\nname = {_toml(name)}\nwhen = {{ {conditions} }}\nthen = "note"\n\n'
    return "".join(draft for name, draft in drafts.items() if name not in known) + text


def _toml(text: str) -> str:
    """TOML's strings are JSON's, except that DEL must be escaped too."""
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")
