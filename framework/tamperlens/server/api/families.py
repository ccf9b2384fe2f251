"""Families and models."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Form, Response
from pydantic import Field

from tamperlens.api.errors import WrongCall
from tamperlens.server import schemas, uploads
from tamperlens.server.context import DRAWS, Admin, Anyone, Here, Reviewer
from tamperlens.server.receiving import receive, stored
from tamperlens.server.schemas import Json
from tamperlens.server.uploads import MULTIPART
from tamperlens.services import models
from tamperlens.services.previews.renderer import Size
from tamperlens.store import audit_log, erasure, model_versions
from tamperlens.store.review_schema import Missing

router = APIRouter(tags=["families and models"])
intake = APIRouter(tags=router.tags, route_class=uploads.UploadRoute)


class Enrolment(uploads.Files):
    family: str
    replace: bool = Field(False, description="Leave out the pages that the family was enrolled from before.")


@dataclass
class Enrolled:
    """`refused` gives the files left out, with the cause, and `unusual` the file and page of any unlike the rest."""

    family: str
    pages: int
    models: list[str]
    refused: dict[str, str]
    unusual: list[tuple[str, int]]


@dataclass
class ModelVersion:
    hash: str
    analyzer: str
    family: str | None
    active: bool
    created_at: str
    card: dict[str, Any]

    @classmethod
    def of(cls, v: model_versions.Version) -> "ModelVersion":
        return cls(v.hash, v.analyzer, v.family, v.active, schemas.instant(v.created_at), v.card)


@router.get("/families", response_model=list[str])
def list_families(office: Here, account: Anyone) -> Json:
    """The names that a case may claim."""
    with office.store.read() as connection:
        return Json(sorted(model_versions.families(connection)))


@intake.post("/families", status_code=201, response_model=Enrolled)
def enrol_family(office: Here, account: Admin, form: Annotated[Enrolment, Form(media_type=MULTIPART)]) -> Json:
    """Learns a family from known-good pages, and answers when its new version is active."""
    models.check_family_name(form.family)
    with receive(office.store.settings, form.files) as received, stored(office.store, received):
        names = {file.sha256: file.name for file in received if file.sha256}
        if not names:
            raise WrongCall(f"There is no file to enrol from. {received[0].error}")
        learnt = models.enrol(office.store, form.family, names, account.name, form.replace)
    learnt.refused |= {file.name: file.error for file in received if file.error}
    hashes = [model.hash for model in learnt.models]
    return Json(Enrolled(form.family, learnt.pages, hashes, learnt.refused, learnt.unusual), 201)


@router.get("/families/{family:path}/pages/{index}", response_class=Response, dependencies=[DRAWS])
def read_known_good_page(office: Here, account: Reviewer, family: str, index: int, size: Size = "screen") -> Response:
    """The first page of one of the family's enrolled files, counted from 0."""
    with office.store.read() as connection:
        hashes = list(model_versions.enrolled_pages(connection, family))
    if not 0 <= index < len(hashes):
        raise Missing(f"The family {family!r} has {len(hashes)} enrolled files.")
    audit_log.note_visit(office.store, account.name, "family.viewed", family)
    data, media_type = office.renderer.picture("", hashes[index], 1, size)
    return Response(data, media_type=media_type)


@router.delete("/families/{family:path}/pages", response_model=schemas.Counted)
def erase_enrolled_pages(office: Here, account: Admin, family: str) -> Json:
    """Erases the family's enrolled pages for good. Its models go on without their pixels."""
    return Json(schemas.Counted(erasure.erase_enrolled_pages(office.store, account.name, family)))


@router.get("/models", response_model=list[ModelVersion])
def list_models(office: Here, account: Reviewer) -> Json:
    with office.store.read() as connection:
        return Json(list(map(ModelVersion.of, model_versions.listing(connection))))


@router.post("/models/{hash}/activate", status_code=204)
def activate_model(office: Here, account: Admin, hash: str) -> None:
    """Also activates the other models of the same enrolment."""
    model_versions.switch(office.store, hash, account.name, on=True)


@router.post("/models/{hash}/deactivate", status_code=204)
def deactivate_model(office: Here, account: Admin, hash: str) -> None:
    model_versions.switch(office.store, hash, account.name, on=False)
