"""The institution's rules."""

from dataclasses import dataclass

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field

from tamperlens.server import schemas
from tamperlens.server.context import Admin, Context
from tamperlens.server.schemas import Json
from tamperlens.services import policy, rule_editing
from tamperlens.services.rule_editing import Effect
from tamperlens.store.policy import versions

router = APIRouter(prefix="/rules", tags=["rules"])


class Rules(BaseModel):
    model_config = ConfigDict(extra="forbid")

    text: str = Field(description="All the rules, as TOML.")


class NewRules(Rules):
    replaces: int | None = Field(None, description="The version that you saw, or 0. 409 if another is in force by now.")


@dataclass
class RulesVersion:
    version: int
    text: str
    applied_by: str
    applied_at: str


@dataclass(frozen=True)
class AppliedRules(Effect):
    version: int


@router.get("", response_model=list[RulesVersion])
def list_rules(context: Context, account: Admin) -> Json:
    """Every version, the one in force first."""
    with context.store.read() as connection:
        found = versions.history(connection, "rules")
    return Json([RulesVersion(each.version, each.body, each.actor, schemas.instant(each.created_at)) for each in found])


@router.post("/try", response_model=Effect)
def try_rules(context: Context, account: Admin, rules: Rules) -> Json:
    """Which stored verdicts these rules would change, in place of those in force. Changes nothing."""
    return Json(Effect.of(policy.try_rules(context.store, rules.text)))


@router.put("", response_model=AppliedRules)
def apply_rules(context: Context, account: Admin, rules: NewRules) -> Json:
    """Puts these rules in force, in place of the earlier ones, and judges what is stored by them."""
    version, effect = rule_editing.apply(context.store, rules.text, account.name, rules.replaces)
    return Json(AppliedRules(**vars(effect), version=version))
