"""What reviewers made of each cue's alarms."""

from typing import Literal

from fastapi import APIRouter

from tamperlens.server.context import Context, Reviewer
from tamperlens.server.schemas import Json
from tamperlens.store.policy import insights

router = APIRouter(tags=["rules"])


@router.get("/insights", response_model=list[insights.Insight])
def list_insights(context: Context, account: Reviewer, by: Literal["issuer"] | None = None) -> Json:
    """A line for each cue, or for each cue and issuer, those with the most alarms first."""
    with context.store.read() as connection:
        return Json(insights.by_cue(connection, by_issuer=by == "issuer"))
