"""A page of files, as the worklist and a case's page both show it."""

from typing import Any

from tamperlens.server.context import AppContext
from tamperlens.server.pages.parameters import ROWS, kinds, query_string
from tamperlens.store.accounts.users import Account
from tamperlens.store.cases import overview, worklist
from tamperlens.store.cases.worklist import Filters
from tamperlens.store.models import model_versions
from tamperlens.store.reviews import open_exhibits


def listing(context: AppContext, account: Account, filters: Filters, cursor: str | None) -> dict[str, Any]:
    """The values that rows.html needs."""
    with context.store.read() as connection:
        rows, following = worklist.page(connection, filters, account.confined_to, cursor, ROWS)
        families = sorted(model_versions.families(connection))
        opened = open_exhibits.by_colleagues(connection, account.name) if account.may("reviewer") else {}
        accused = overview.accused(connection, [row.record.id for row in rows])
        said = overview.of_records(connection, [row.record for row in rows])
    shown = {"rows": rows, "cursor": cursor, "following": following, "families": families, "opened": opened}
    return shown | {
        "filters": filters,
        "query": query_string(filters),
        "kinds": kinds(),
        "accused": accused,
        "said": said,
    }
