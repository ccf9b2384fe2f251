"""The institution's rules: reads them from TOML, and says which one fits a finding or a file."""

from __future__ import annotations

import glob
import tomllib
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from fnmatch import fnmatchcase
from typing import Any, Literal, get_args

from tamperlens.api.errors import WrongCall
from tamperlens.api.facts import FACT_NAMES

Then = Literal["note", "alarm", "ask"]

MAX_BYTES = 1 << 20
OF_A_FINDING = ("analyzer", "cue")
CONDITIONS = (*OF_A_FINDING, "kind", "family", *FACT_NAMES)
_CHOICES = {
    "type": ("bank_statement", "payslip", "invoice", "receipt", "identity", "photo", "other"),
    "origin": ("camera", "scanner", "issuer", "resaved", "screenshot", "generator", "unknown"),
}
_NAME_LENGTH = 200


@dataclass(frozen=True)
class Rule:
    """`when` holds each condition's patterns, as `fnmatch` takes them."""

    name: str
    when: Mapping[str, Sequence[str]]
    then: Then

    @property
    def names_a_finding(self) -> bool:
        return any(name in self.when for name in OF_A_FINDING)

    def fits_file(self, facts: Mapping[str, Sequence[str]]) -> bool:
        """A file that lacks a fact fits no pattern for it. Of several values, any may fit."""
        return all(self._fits(name, facts.get(name, ())) for name in self.when if name not in OF_A_FINDING)

    def fits_finding(self, analyzer: str, cue: str | None) -> bool:
        return all(self._fits(name, [value]) for name, value in (("analyzer", analyzer), ("cue", cue or "")))

    def _fits(self, name: str, values: Iterable[str]) -> bool:
        return name not in self.when or any(fnmatchcase(_folded(value), p) for value in values for p in self.when[name])


def first_for(rules: Iterable[Rule], analyzer: str, cue: str | None) -> Rule | None:
    """The rule that decides on a finding. One that names no finding reaches it only to make it a note."""
    reaching = (rule for rule in rules if rule.names_a_finding or rule.then == "note")
    return next((rule for rule in reaching if rule.fits_finding(analyzer, cue)), None)


def parse(text: str) -> list[Rule]:
    """Raises a `WrongCall` that names the first mistake."""
    if len(text) > MAX_BYTES:
        raise WrongCall(f"The rules are longer than {MAX_BYTES:,} characters.")
    try:
        document = tomllib.loads(text.removeprefix("\ufeff"))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise WrongCall(f"The rules are not valid TOML: {error}.") from None
    tables = document.pop("rule", [])
    if document or not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        found = f", and not with {min(document)!r}" if document else ""
        raise WrongCall(f"Each rule must begin with the line [[rule]]{found}.")
    rules: dict[str, Rule] = {}
    for number, table in enumerate(tables, 1):
        try:
            rule = _rule(table)
            if rules.setdefault(rule.name, rule) is not rule:
                raise WrongCall("An earlier rule has the same name.")
        except WrongCall as error:
            named = f" ({table['name'][:_NAME_LENGTH]!r})" if isinstance(table.get("name"), str) else ""
            raise WrongCall(f"Rule {number}{named} is mistaken. {error}") from None
    return list(rules.values())


def _rule(table: dict[str, Any]) -> Rule:
    for key in table:
        _check_choice("A rule's key", key, ("name", "when", "then"))
    name, when = table.get("name"), table.get("when")
    if not isinstance(name, str) or not name.strip() or len(name) > _NAME_LENGTH or not name.isprintable():
        raise WrongCall(f"It needs a `name`: one line of up to {_NAME_LENGTH} characters.")
    if not isinstance(when, dict) or not when:
        raise WrongCall('It needs conditions, such as when = { analyzer = "pdf", issuer = "*kestrel*" }.')
    _check_choice("`then`", table.get("then"), get_args(Then))
    return Rule(name.strip(), {key: _patterns(key, value) for key, value in when.items()}, table["then"])


def _patterns(condition: str, given: object) -> list[str]:
    _check_choice("A condition", condition, CONDITIONS)
    texts: list[Any] = given if isinstance(given, list) else [given]
    if not texts or not all(isinstance(text, str) and text.strip() for text in texts):
        raise WrongCall(f"The value of `{condition}` must be text in quotation marks, or a list of such texts.")
    for text in texts if condition in _CHOICES else ():
        if not any(fnmatchcase(choice, _pattern(text)) for choice in _CHOICES[condition]):
            _check_choice(f"`{condition}`", text, _CHOICES[condition])
    return list(map(_pattern, texts))


def _check_choice(what: str, given: object, choices: Sequence[str]) -> None:
    if given not in choices:
        close = get_close_matches(str(given).lower(), choices, 1)
        hint = f"Did you mean {close[0]!r}?" if close else f"It is one of: {', '.join(choices)}."
        raise WrongCall(f"{what} is missing. {hint}" if given is None else f"{what} cannot be {given!r}. {hint}")


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def _pattern(text: str) -> str:
    """Only the star is special."""
    return "*".join(map(glob.escape, _folded(text).split("*")))
