"""The sizes past which input is refused."""

from pydantic import BaseModel, ConfigDict, PositiveInt


class Limits(BaseModel):
    """Set under `[limits]`. The defaults admit a 200 MP phone photo and an A3 scan at 600 dpi (70 MP)."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    file_bytes: PositiveInt = 1 << 30
    pixels: PositiveInt = 210_000_000
    pages: PositiveInt = 2000
    archive_bytes: PositiveInt = 1 << 40
    archive_files: PositiveInt = 1_000_000
    archive_depth: PositiveInt = 3
