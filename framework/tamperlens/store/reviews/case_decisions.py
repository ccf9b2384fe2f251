"""Reviewers' decisions on whole cases. One stands while the case's verdict and evidence do."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection

from sqlalchemy import Connection, select

from tamperlens.api.errors import Conflict, Missing, WrongCall
from tamperlens.config.hashing import digest
from tamperlens.store import audit
from tamperlens.store.db.database import Store, serialise
from tamperlens.store.results import case_findings
from tamperlens.store.reviews import announcements, decisions
from tamperlens.store.reviews.decisions import Decision, Review
from tamperlens.store.schema.cases import cases
from tamperlens.store.schema.jobs import jobs
from tamperlens.store.schema.reviews import case_reviews

STANDING = case_reviews.c.standing & (case_reviews.c.verdict == cases.c.verdict)
"""Selects the standing decision, in a join with `cases`. A case that is being screened again has none meanwhile."""


def decide(
    store: Store,
    case_id: int,
    reviewer: str,
    decision: Decision,
    note: str,
    *,
    screening: str | None = None,
    replaces: str | None = None,
) -> Review:
    """Records a decision on a finished case, as `decisions.decide` does on an exhibit."""
    with store.write() as connection:
        serialise(connection)
        query = select(*cases.c["public_id", "verdict", "score"]).where(cases.c.id == case_id)
        if (case := connection.execute(query.with_for_update(key_share=True)).first()) is None:
            raise Missing("There is no such case.")
        if case.verdict is None:
            raise WrongCall("This case is still being screened. Decide when it has a verdict.")
        before, evidence = standing(connection, [case_id]).get(case_id), screening_tag(connection, case_id)
        if before and before.says(reviewer, decision, note):
            return before
        if screening not in (None, evidence):
            raise Conflict("This case's result has changed since you opened it. Look at the new result first.")
        if before and replaces not in (None, before.id):
            raise Conflict(f"{before.reviewer} recorded a decision on this case meanwhile. Look at it first.")
        said = {"reviewer": reviewer, "decision": decision, "note": note}
        row = decisions.add(
            connection, case_reviews, {"case_id": case_id}, **said, verdict=case.verdict, evidence=evidence
        )
        sealed = decisions.seal(row.salt, case.public_id, **said)
        audit.record(connection, reviewer, "case.decided", case.public_id, seal=sealed)
        review, cues = Review.of(row, standing=True), announcements.cues(connection, jobs.c.case_id == case_id)
        findings = announcements.findings(connection, case_id)
        subject = {"exhibit": None, "verdict": case.verdict, "score": case.score, "findings": findings, "cues": cues}
        announcements.announce(connection, case_id, review.id, decision, review.at, subject)
    return review


def screening_tag(connection: Connection, case_id: int) -> str:
    """A hash of a case's verdict and of the evidence against it and its files."""
    verdict = connection.scalar(select(cases.c.verdict).where(cases.c.id == case_id))
    own = [f for f in case_findings.read(connection, [case_id])[case_id] if not f.note]
    places = sorted(str([f.cue, sorted(f.values.items()), [(p.exhibit, p.page, p.box) for p in f.places]]) for f in own)
    return digest(verdict, decisions.evidence_against(connection, jobs.c.case_id == case_id), places)[:32]


def withdraw_outdated(connection: Connection, case_ids: Collection[int]) -> None:
    """Ends the decisions whose evidence has changed. Call it once these cases have their new verdict and findings."""
    query = select(*case_reviews.c["id", "case_id", "evidence"]).where(case_reviews.c.case_id.in_(case_ids))
    for row in connection.execute(query.where(case_reviews.c.standing)).all():
        if row.evidence != screening_tag(connection, row.case_id):
            connection.execute(case_reviews.update().where(case_reviews.c.id == row.id).values(standing=False))


def by_case(connection: Connection, case_ids: Collection[int]) -> dict[int, list[Review]]:
    """Each case's reviews, the newest first."""
    query = select(case_reviews, STANDING.label("stands")).join(cases).where(cases.c.id.in_(case_ids))
    found: dict[int, list[Review]] = defaultdict(list)
    for row in connection.execute(query.order_by(case_reviews.c.id.desc())):
        found[row.case_id].append(Review.of(row, bool(row.stands)))
    return found


def standing(connection: Connection, case_ids: Collection[int]) -> dict[int, Review]:
    return {case_id: reviews[0] for case_id, reviews in by_case(connection, case_ids).items() if reviews[0].standing}
