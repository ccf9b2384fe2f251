"""The pages for families, the queue, administration, the audit trail, one's own account and the API."""

from collections import Counter
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from tamperlens.server import api_reference
from tamperlens.server.api.cases import visible_case
from tamperlens.server.context import Admin, Anyone, Context, Reviewer, require
from tamperlens.server.rendering import page
from tamperlens.store.accounts import audit_log, users, webhooks
from tamperlens.store.cases import case_list
from tamperlens.store.jobs import queue_status
from tamperlens.store.models import families, model_versions

router = APIRouter(include_in_schema=False)

BATCHES_SHOWN = 25
AUDIT_ROWS = 100


@router.get("/families")
def families_page(context: Context, account: Reviewer, request: Request) -> Response:
    with context.store.read() as connection:
        counts, active = families.file_counts(connection), model_versions.families(connection)
        models, lapsed = model_versions.listing(connection, ""), model_versions.lapsed(connection)
    return page(request, "families.html", families=counts, active=active, models=models, lapsed=lapsed)


@router.get("/family")
def family_page(context: Context, account: Reviewer, request: Request, name: Annotated[str, Query()]) -> Response:
    """The name is a parameter, because a browser would tidy one such as `a/../b` in a path."""
    with context.store.read() as connection:
        state, versions = families.existing(connection, name), families.versions(connection, name)
    return page(request, "family.html", name=name, versions=versions, files=state.pages)


@router.get("/queue")
def queue_page(context: Context, account: Reviewer, request: Request) -> Response:
    with context.store.read() as connection:
        backlogs, batches = webhooks.backlogs(connection), case_list.unfinished(connection, BATCHES_SHOWN)
        tallies = case_list.tallies(connection, [case.id for case in batches])
        cancelled = case_list.cancelled_files(connection, [case.id for case in batches if not case.open_jobs])
    rows = [(case, sum(tallies[case.id].values()), case.open_jobs or cancelled.get(case.id, 0)) for case in batches]
    return page(request, "queue.html", queue=queue_status.status(context.store), backlogs=backlogs, batches=rows)


@router.get("/admin")
def admin_page(context: Context, account: Admin, request: Request) -> Response:
    with context.store.read() as connection:
        listed, tokens = users.list_users(connection), users.list_tokens(connection)
        hooks, backlogs = webhooks.listing(connection), webhooks.backlogs(connection)
        hook_counts = {user.name: users.count_webhooks(connection, user.name) for user in listed}
    return page(
        request,
        "admin.html",
        users=listed,
        tokens=tokens,
        hooks=hooks,
        token_counts=Counter(token.name for token in tokens),
        hook_counts=hook_counts,
        failures={backlog.listener: backlog.error for backlog in backlogs},
        roles=users.ROLES,
    )


@router.get("/audit")
def audit_page(
    context: Context,
    account: Reviewer,
    request: Request,
    case_id: Annotated[str | None, Query(alias="case")] = None,
    q: Annotated[str, Query(max_length=200)] = "",
    before: Annotated[int | None, Query(ge=1, lt=2**63)] = None,
) -> Response:
    """A reviewer may read one case's trail, and only an admin all of it."""
    if case_id is None:
        require(account, "admin")
    case = None if case_id is None else visible_case(context, account, case_id)
    with context.store.read() as connection:
        found = audit_log.entries(connection, case_id, before, AUDIT_ROWS + 1, q)
        references = audit_log.references(connection, found)
    entries, more = found[:AUDIT_ROWS], len(found) > AUDIT_ROWS
    return page(request, "audit.html", case=case, q=q, before=before, entries=entries, more=more, references=references)


@router.get("/account")
def account_page(context: Context, account: Anyone, request: Request) -> Response:
    with context.store.read() as connection:
        has_password = any(user.name == account.name for user in users.list_users(connection))
    return page(request, "account.html", has_password=has_password)


@router.get("/docs")
def api_page(account: Anyone, request: Request) -> Response:
    description = request.app.openapi()
    sections, models = api_reference.operations(description), api_reference.models(description)
    return page(request, "api.html", sections=sections, models=models)
