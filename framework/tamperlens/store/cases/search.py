"""Turns the words of a search into conditions on jobs."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, CompoundSelect, Connection, Select, and_, or_, select, union_all

from tamperlens.store.cases.case_list import PUBLIC_ID
from tamperlens.store.schema.cases import cases, exhibits
from tamperlens.store.schema.jobs import jobs

# Up to this many matches are fetched and sorted by rank. With more, walking down the ranking fills a page sooner.
_FEW = 2000
# Finding out that a word is rare reads every file name, so only the longest words are tried.
_WORDS_TRIED = 3


def conditions(connection: Connection, query: str) -> list[ColumnElement[bool]]:
    """Selects the jobs in whose file name, case reference or party every word occurs, or those of a SHA-256 or id."""
    words = sorted(dict.fromkeys(query.split()), key=len, reverse=True)
    if not words:
        return []
    if re.fullmatch(PUBLIC_ID * 2, sha256 := query.strip().lower()):
        return [jobs.c.exhibit_id.in_(select(exhibits.c.id).where(exhibits.c.sha256 == sha256))]
    matches = [(_fits_exhibit(connection, word), fits_case(connection, word)) for word in words]
    its_own = (exhibits.c.id == jobs.c.exhibit_id, cases.c.id == exhibits.c.case_id)
    every_word = and_(*(by_name | by_case for by_name, by_case in matches))
    # A scalar subquery is asked of each job in turn. PostgreSQL would turn EXISTS into a join of every row.
    where: list[ColumnElement[bool]] = [select(every_word).where(*its_own).correlate(jobs).scalar_subquery()]
    for by_name, by_case in matches[:_WORDS_TRIED]:
        # Cases are fewer than files, so they are searched first.
        if (case_ids := if_few(connection, select(cases.c.id).where(by_case))) is not None:
            found = select(exhibits.c.id)
            found_either_way = union_all(found.where(exhibits.c.case_id.in_(case_ids)), found.where(by_name))
            if (exhibit_ids := if_few(connection, found_either_way)) is not None:
                return [jobs.c.exhibit_id.in_(exhibit_ids), *where]
    return where


def if_few(connection: Connection, ids: Select[Any] | CompoundSelect[Any]) -> Sequence[int] | None:
    """The ids that a query selects, or None if they are too many to list in another query."""
    found = connection.scalars(ids.limit(_FEW)).all()
    return found if len(found) < _FEW else None


def contains(connection: Connection, column: ColumnElement[str], word: str) -> ColumnElement[bool]:
    """Whether a text holds the word, in any usual case, with its accents composed or (as macOS writes them) apart."""
    # SQLite's LIKE folds case by itself, at half the cost.
    holds = column.icontains if connection.dialect.name == "postgresql" else column.contains
    if word.isascii():
        return holds(word, autoescape=True)
    return or_(*(holds(spelling, autoescape=True) for spelling in sorted(spellings(word))))


def spellings(word: str) -> set[str]:
    """The word in each usual case and composition, since a database may fold the case of ASCII only."""
    composed = unicodedata.normalize("NFC", word)
    cased = {composed, composed.lower(), composed.upper(), composed.title()}
    return {word, *cased, *(unicodedata.normalize("NFD", spelling) for spelling in cased)}


def fits_case(connection: Connection, word: str) -> ColumnElement[bool]:
    """Whether a case's reference or party holds the word, or it is the case's id."""
    named = contains(connection, cases.c.reference, word) | contains(connection, cases.c.party, word)
    return named | (cases.c.public_id == word) if re.fullmatch(PUBLIC_ID, word) else named


def _fits_exhibit(connection: Connection, word: str) -> ColumnElement[bool]:
    named = contains(connection, exhibits.c.name, word)
    return named | (exhibits.c.public_id == word) if re.fullmatch(PUBLIC_ID, word) else named
