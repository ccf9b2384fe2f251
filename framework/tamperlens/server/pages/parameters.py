"""The query parameters that carry a reviewer's list, and their place in it, from page to page."""

from typing import Annotated
from urllib.parse import urlencode

from fastapi import Depends, Query, Request
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError

from tamperlens.config.registry import installed
from tamperlens.store.cases import worklist
from tamperlens.store.cases.worklist import Filters

ROWS = 50


async def _filters(request: Request) -> Filters:
    """A form also sends the fields that were left empty, which mean no filter."""
    given = {name: value for name, value in request.query_params.items() if value and name in Filters.model_fields}
    try:
        return Filters.model_validate(given)
    except ValidationError as error:
        raise RequestValidationError(error.errors()) from None


ChosenFilters = Annotated[Filters, Depends(_filters)]
Cursor = Annotated[str | None, Query(pattern=worklist.CURSOR)]


def query_string(filters: Filters, **more: str) -> str:
    return urlencode(filters.model_dump(mode="json", exclude_none=True) | more)


def kinds() -> list[str]:
    return ["photo", "document", *(kind.name for kind in installed().kinds)]
