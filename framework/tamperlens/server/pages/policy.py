"""The pages by which an institution steers its verdicts."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request, Response

from tamperlens.api.errors import Missing, WrongCall
from tamperlens.server.api.exhibits import visible_exhibit
from tamperlens.server.api.rules import Rules
from tamperlens.server.context import Admin, Context, Reviewer
from tamperlens.server.rendering import page
from tamperlens.services import policy, rule_editing
from tamperlens.store.cases import overview
from tamperlens.store.policy import insights, versions

router = APIRouter(include_in_schema=False)

_MOST_LINES = 300


@router.get("/insights")
def insights_page(
    context: Context, account: Reviewer, request: Request, by: Literal["issuer"] | None = None
) -> Response:
    with context.store.read() as connection:
        found = insights.by_cue(connection, by_issuer=bool(by))
    # A rule that hides confirmed fraud must not be lost among the lines that are left out.
    found.sort(key=lambda row: not row.silenced_confirmed)
    hides_fraud, more = any(row.silenced_confirmed for row in found), max(0, len(found) - _MOST_LINES)
    return page(
        request,
        "policy/insights.html",
        rows=found[:_MOST_LINES],
        more=more,
        by_issuer=bool(by),
        hides_fraud=hides_fraud,
    )


@router.get("/rules")
def rules_page(
    context: Context,
    account: Admin,
    request: Request,
    version: int | None = None,
    exhibit: str | None = None,
    check: Annotated[list[str] | None, Query()] = None,
) -> Response:
    """Starts from the rules in force, or an earlier `version`. Each `check`, `analyzer:cue`, is silenced in a draft."""
    listed = visible_exhibit(context, account, exhibit, None) if exhibit else None
    with context.store.read() as connection:
        history = versions.history(connection, "rules")
        said = overview.of_records(connection, [listed.record])[listed.record.id] if listed else {}
    text = next((each.body for each in history if version in (None, each.version)), None)
    if text is None and version is not None:
        raise Missing(f"There is no version {version} of the rules.")
    refusal = None
    if listed:
        checks = [each.partition(":")[::2] for each in check or ()]
        try:
            text = rule_editing.with_silencing(text or "", checks, {"family": listed.record.family, **said})
        except WrongCall as error:
            refusal = str(error)
    in_force = policy.in_force(context.store)
    shown: dict[str, Any] = {"calibration": in_force.calibration, "lapsed": policy.lapsed_analyzers(in_force)}
    return page(request, "policy/rules.html", history=history, text=text or "", listed=listed, refusal=refusal, **shown)


@router.post("/rules/effect")
def rules_effect(context: Context, account: Admin, request: Request, rules: Rules) -> Response:
    """A part of that page: what the rules in its form would change."""
    effect = rule_editing.Effect.of(policy.try_rules(context.store, rules.text))
    return page(request, "policy/effect.html", effect=effect, overrules=rule_editing.overrules_reviewer)
