"""Settings, from flags, then the environment, then a TOML file."""

from __future__ import annotations

import os
import tomllib
from pathlib import Path
from typing import Any

from platformdirs import user_data_path
from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt, ValidationError, field_validator
from pydantic_settings import BaseSettings, PydanticBaseSettingsSource, SettingsConfigDict, TomlConfigSettingsSource

from tamperlens.api.errors import WrongCall
from tamperlens.api.limits import Limits


class AnalyzerChoices(BaseModel):
    """What `[analyzers.NAME]` says. Other keys there are the analyzer's own settings."""

    model_config = ConfigDict(extra="allow", frozen=True)

    enabled: bool = True
    deciding: bool | None = None
    queue: str | None = None
    time_limit: PositiveFloat | None = None


class ServerSettings(BaseModel):
    """What `[server]` says."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    upload_bytes: PositiveInt = 2 << 30
    sign_in_attempts: PositiveInt = 10
    sign_in_minutes: PositiveInt = 15
    session_hours: PositiveFloat = 12
    open_metrics: bool = False


class Settings(BaseSettings):
    """Each field is also an environment variable: `TAMPERLENS_HOME`, `TAMPERLENS_LIMITS__PAGES`."""

    model_config = SettingsConfigDict(env_prefix="TAMPERLENS_", env_nested_delimiter="__", env_ignore_empty=True)

    home: Path = Field(default_factory=lambda: user_data_path("tamperlens"))
    database_url: str | None = Field(default=None, repr=False)
    broker_url: str | None = Field(default=None, repr=False)
    files_url: str | None = None
    time_limit: PositiveFloat = 120
    memory_limit_mb: PositiveInt = 6144
    attempts: PositiveInt = 3
    lease_seconds: PositiveFloat = 30
    unserved_seconds: PositiveFloat = 3600
    limits: Limits = Limits()
    server: ServerSettings = ServerSettings()
    analyzers: dict[str, AnalyzerChoices] = {}

    @field_validator("home")
    @classmethod
    def _absolute(cls, home: Path) -> Path:
        return home.expanduser().absolute()

    @classmethod
    def settings_customise_sources(  # type: ignore[override]
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        **_: Any,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        home = init_settings().get("home") or env_settings().get("home") or user_data_path("tamperlens")
        named = os.environ.get("TAMPERLENS_CONFIG")
        if named and not Path(named).is_file():
            raise WrongCall(f"The settings file {named} does not exist.")
        file = named or Path(home).expanduser() / "tamperlens.toml"
        return init_settings, env_settings, TomlConfigSettingsSource(settings_cls, file)

    def choices(self, analyzer: str) -> AnalyzerChoices:
        """An analyzer's section. A variable's name cannot hold a hyphen, so `COLOUR_SVM` means `colour-svm`."""
        chosen: dict[str, Any] = {}
        for name in (analyzer, analyzer.replace("-", "_")):
            if name in self.analyzers:
                chosen |= self.analyzers[name].model_dump(exclude_unset=True)
        return AnalyzerChoices(**chosen)


def load(home: str | Path | None = None) -> Settings:
    """The settings in force, or a `WrongCall` that names the mistaken one."""
    try:
        return Settings(home=Path(home)) if home else Settings()
    except ValidationError as error:
        raise WrongCall(f"A setting is wrong: {explain(error)}") from None
    except (tomllib.TOMLDecodeError, ValueError) as error:
        raise WrongCall(f"The settings could not be read: {error}") from None


def explain(error: ValidationError) -> str:
    """Names each field and its fault, but not its value, which may be a password."""
    return "; ".join(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
