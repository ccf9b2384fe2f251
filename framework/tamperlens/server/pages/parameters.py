"""The query parameters that carry a reviewer's list, and their place in it, from page to page."""

from collections.abc import Awaitable, Callable
from typing import Annotated, TypeVar
from urllib.parse import urlencode

from fastapi import Depends, Query, Request
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ValidationError

from tamperlens.config.registry import installed
from tamperlens.store.cases import case_worklist, worklist
from tamperlens.store.cases.worklist import Filters

Model = TypeVar("Model", bound=BaseModel)

ROWS = 50


def from_query(model: type[Model]) -> Callable[[Request], Awaitable[Model]]:
    """A dependency that reads filters. A form also sends the fields that were left empty, which mean no filter."""

    async def read(request: Request) -> Model:
        given = {name: value for name, value in request.query_params.items() if value and name in model.model_fields}
        try:
            return model.model_validate(given)
        except ValidationError as error:
            raise RequestValidationError(error.errors()) from None

    return read


ChosenFilters = Annotated[Filters, Depends(from_query(Filters))]
Cursor = Annotated[str | None, Query(pattern=worklist.CURSOR)]
ChosenCases = Annotated[case_worklist.Filters, Depends(from_query(case_worklist.Filters))]
CaseCursor = Annotated[str | None, Query(pattern=case_worklist.CURSOR)]


def query_string(filters: BaseModel, **more: str) -> str:
    return urlencode(filters.model_dump(mode="json", exclude_none=True) | more)


def kinds() -> list[str]:
    return ["photo", "document", *(kind.name for kind in installed().kinds)]
