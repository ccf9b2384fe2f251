"""Changes a case's party and declared facts, and repeats whatever was judged by the old ones."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection, Row, exists, select, text

from tamperlens.api.declared import Declared
from tamperlens.api.errors import Missing, WrongCall
from tamperlens.store import audit
from tamperlens.store.db.database import chunks, serialise
from tamperlens.store.jobs import case_state, job_control
from tamperlens.store.links.comparisons import LINKS_IN_FORCE
from tamperlens.store.links.scope import SCOPE
from tamperlens.store.schema.cases import REFERENCE_LENGTH, cases, exhibits
from tamperlens.store.schema.common import storable
from tamperlens.store.schema.jobs import jobs
from tamperlens.store.schema.links import fingerprints, links


def check_party(party: str | None) -> None:
    if party is not None and (not party.strip() or len(storable(party)) > REFERENCE_LENGTH):
        raise WrongCall(f"A party's id needs from 1 to {REFERENCE_LENGTH} characters.")


def agreed_party(reference: str, known: str | None, named: str | None) -> str | None:
    """A case's party once files name it again. It may gain one, but a different one is taken for a mistake."""
    check_party(named)
    if known is not None and named is not None and storable(known) != storable(named):
        raise WrongCall(f"The case {reference} belongs to the party {known}, not to {named}. Use another case.")
    return known or named


def with_files(
    connection: Connection, case_id: int, actor: str, party: str | None, declared: Mapping[str, Any]
) -> list[int]:
    """Amends a case by what came with some of its files, which may name its party but not change it."""
    if party is None and not declared:
        return []
    case = _case(connection, case_id)
    return amend(connection, case_id, actor, agreed_party(case.reference, case.party, party), declared)


def amend(
    connection: Connection, case_id: int, actor: str, party: str | None, declared: Mapping[str, Any]
) -> list[int]:
    """Sets the party and these declared facts, of which an empty one is removed. Gives the ids of the new jobs."""
    check_party(party)
    case = _case(connection, case_id)
    facts = Declared.parse({**case.declared, **declared}).to_json()
    changed = sorted({name for name, _ in facts.items() ^ case.declared.items()})
    job_ids: list[int] = []
    if (party and storable(party)) != case.party:
        changed.append("party")
        for some in chunks(_compared_by_party(connection, case)):
            job_ids += job_control.compare_again(connection, some)
    if changed:
        connection.execute(cases.update().where(cases.c.id == case_id).values(party=party, declared=facts))
        audit.record(connection, actor, "case.amended", case.public_id, changed=changed)
        case_state.case_changed(connection, case_id)
    return job_ids


def _case(connection: Connection, case_id: int) -> Any:
    serialise(connection)
    query = select(*cases.c["id", "public_id", "reference", "party", "declared"], SCOPE.label("scope"))
    if (case := connection.execute(query.where(cases.c.id == case_id)).first()) is None:
        raise Missing("There is no such case.")
    return case


def _compared_by_party(connection: Connection, case: Row[Any]) -> list[int]:
    """The exhibits whose result may depend on this case's party: the later end of each link to or from another case."""
    own = select(exhibits.c.id).where(exhibits.c.case_id == case.id)
    if not connection.scalar(select(exists().where(fingerprints.c.exhibit_id.in_(own)))):
        return []
    outwards = LINKS_IN_FORCE.where(jobs.c.case_id == case.id, links.c.other_id.not_in(own))
    inwards = LINKS_IN_FORCE.where(jobs.c.case_id != case.id, links.c.other_id.in_(own))
    # A job that is being compared now has read the old party, and has no link yet to show for it.
    is_indexed = exists().where(fingerprints.c.exhibit_id == jobs.c.exhibit_id)
    running = select(jobs.c.exhibit_id).join(cases).where(text("state = 'running'"), is_indexed, case.scope == SCOPE)
    return sorted(connection.scalars(outwards.union(inwards, running)))
