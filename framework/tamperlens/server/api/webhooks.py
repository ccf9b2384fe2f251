"""Declares, for the OpenAPI description, the requests that Tamperlens makes to webhooks. Nothing here is called."""

from typing import Annotated

from fastapi import APIRouter, Depends, Header, Response

from tamperlens.queue.messages import DecidedMessage, FinishedMessage


def _signed(
    webhook_id: Annotated[str, Header(description="The same for each attempt. Drop repeats by it.")],
    webhook_timestamp: Annotated[int, Header(description="Of this attempt, in seconds since 1970.")],
    webhook_signature: Annotated[str, Header(description="HMAC-SHA256, as Standard Webhooks specifies.")],
) -> None:
    """The headers of every message."""


router = APIRouter(tags=["webhooks"], dependencies=[Depends(_signed)], default_response_class=Response)


@router.post("case.finished")
def case_finished(message: FinishedMessage) -> None:
    """Sent whenever a case gets its verdict. Any 2xx answer counts as delivered."""


@router.post("exhibit.decided")
def exhibit_decided(message: DecidedMessage) -> None:
    """Sent when a reviewer decides on a file."""


@router.post("case.decided")
def case_decided(message: DecidedMessage) -> None:
    """Sent when a reviewer decides on a case."""
