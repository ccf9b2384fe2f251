"""Families and models."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Form, Path, Request, Response
from pydantic import Field

from tamperlens.api.errors import Missing, WrongCall
from tamperlens.server import schemas, uploads
from tamperlens.server.context import LIMIT_DRAWING, Admin, Anyone, Context, Reviewer, disconnected
from tamperlens.server.schemas import Json
from tamperlens.server.upload_files import deposited, receive
from tamperlens.server.uploads import MULTIPART
from tamperlens.services import models
from tamperlens.services.previews.renderer import Size
from tamperlens.services.training import Learnt
from tamperlens.store import erasure
from tamperlens.store.accounts import audit_log
from tamperlens.store.models import families, model_versions

router = APIRouter(tags=["families and models"])
upload_router = APIRouter(tags=router.tags, route_class=uploads.UploadRoute)

VersionNumber = Annotated[int, Path(ge=1, lt=2**31)]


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

    @classmethod
    def of(cls, family: str, learnt: Learnt) -> "Enrolled":
        return cls(family, learnt.pages, [model.hash for model in learnt.models], learnt.refused, learnt.unusual)


@dataclass
class EnrolledFile:
    sha256: str
    file: str


@dataclass
class ModelVersion:
    """`version` is the number of its family's version. `outdated` says why a calibration can no longer be used."""

    hash: str
    analyzer: str
    family: str | None
    active: bool
    created_at: str
    card: dict[str, Any]
    version: int | None
    outdated: str | None

    @classmethod
    def of(cls, v: model_versions.StoredModel) -> "ModelVersion":
        made = schemas.instant(v.created_at)
        return cls(v.hash, v.analyzer, v.family, v.active, made, v.card, v.version, v.outdated)


@router.get("/families", response_model=list[str])
def list_families(context: Context, account: Anyone) -> Json:
    """The names that a case may claim."""
    with context.store.read() as connection:
        return Json(sorted(model_versions.families(connection)))


@upload_router.post("/families", status_code=201, response_model=Enrolled)
def enrol_family(
    context: Context, account: Admin, request: Request, form: Annotated[Enrolment, Form(media_type=MULTIPART)]
) -> Json:
    """Learns a family from known-good pages, and answers when its new version is active. Hanging up cancels it."""
    models.check_family_name(form.family)
    with receive(context.store.settings, form.files) as received, deposited(context.store, received):
        names = {file.sha256: file.name for file in received if file.sha256}
        if not names:
            raise WrongCall(f"There is no file to enrol from. {received[0].error}")
        learnt = models.enrol(
            context.store, form.family, names, account.name, form.replace, partial(disconnected, request)
        )
    learnt.refused |= {file.name: file.error for file in received if file.error}
    return Json(Enrolled.of(form.family, learnt), 201)


@router.get("/families/{family:path}/pages", response_model=list[EnrolledFile])
def list_enrolled_files(context: Context, account: Reviewer, family: str) -> Json:
    """The files that the family's current version was learnt from."""
    with context.store.read() as connection:
        return Json([EnrolledFile(*file) for file in families.existing(connection, family).pages.items()])


@router.get("/families/{family:path}/pages/{index}", response_class=Response, dependencies=[LIMIT_DRAWING])
def read_known_good_page(
    context: Context, account: Reviewer, family: str, index: int, size: Size = "screen"
) -> Response:
    """The first page of one of the family's enrolled files, counted from 0."""
    with context.store.read() as connection:
        hashes = list(model_versions.enrolled_pages(connection, family))
    if not 0 <= index < len(hashes):
        raise Missing(f"The family {family!r} has {len(hashes)} enrolled files.")
    audit_log.note_visit(context.store, account.name, "family.viewed", family)
    data, media_type = context.renderer.picture("", hashes[index], 1, size)
    return Response(data, media_type=media_type)


@router.delete("/families/{family:path}/pages", response_model=schemas.Counted)
def erase_enrolled_pages(context: Context, account: Admin, family: str) -> Json:
    """Erases the family's enrolled pages for good. Its models go on without their pixels."""
    return Json(schemas.Counted(erasure.erase_enrolled_pages(context.store, account.name, family)))


@router.delete("/families/{family:path}/pages/{sha256}", response_model=Enrolled)
def remove_enrolled_file(context: Context, account: Admin, family: str, sha256: str) -> Json:
    """Learns the family again without this file, and answers when the new version is stored."""
    return Json(Enrolled.of(family, models.remove_file(context.store, family, sha256, account.name)))


@router.post("/families/{family:path}/versions/{number}/activate", status_code=204)
def activate_family(context: Context, account: Admin, family: str, number: VersionNumber) -> None:
    """Makes a version the one in use, with the files that it was learnt from."""
    families.switch(context.store, family, number, account.name, on=True)


@router.post("/families/{family:path}/versions/{number}/deactivate", status_code=204)
def deactivate_family(context: Context, account: Admin, family: str, number: VersionNumber) -> None:
    """Stops using the family, unless another version has been activated since. It keeps its files and versions."""
    families.switch(context.store, family, number, account.name, on=False)


@router.delete("/families", status_code=204)
def delete_family(context: Context, account: Admin, family: str) -> None:
    """Deletes a family for good, with its enrolled pages and every version of its models."""
    families.delete(context.store, family, account.name)


@router.get("/models", response_model=list[ModelVersion])
def list_models(context: Context, account: Reviewer) -> Json:
    with context.store.read() as connection:
        return Json(list(map(ModelVersion.of, model_versions.listing(connection))))


@router.post("/models/{hash}/activate", status_code=204)
def activate_model(context: Context, account: Admin, hash: str) -> None:
    """A family's model brings back its whole version: the other analyzers' models, and the pages."""
    model_versions.switch(context.store, hash, account.name, on=True)


@router.post("/models/{hash}/deactivate", status_code=204)
def deactivate_model(context: Context, account: Admin, hash: str) -> None:
    model_versions.switch(context.store, hash, account.name, on=False)
