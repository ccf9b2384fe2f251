"""A trained version of an analyzer's parameters, and its file format, which holds no pickle."""

from __future__ import annotations

import hashlib
import io
import json
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from tamperlens.api.errors import WrongCall

_CARD = "card.json"
MAX_UNPACKED_BYTES = 2 << 30


@dataclass(frozen=True, eq=False)
class Model:
    """Parameters that `train`, `enrol` or `calibrate` returned.

    Attributes:
        arrays: The parameters, as numeric arrays. An ONNX graph or other bytes go in as a `uint8` array.
        card: JSON that says what the model was trained on. `card["summary"]`, a list of sentences, is printed.
            `enrol` may list the indices of pages unlike the rest in `card["unusual_pages"]`.
        personal: Arrays that hold pixels of people's pages. They are stored apart, are never exported and can be
            erased, so the analyzer must also work when this is empty.
    """

    arrays: Mapping[str, np.ndarray] = field(default_factory=dict)
    card: Mapping[str, Any] = field(default_factory=dict)
    personal: Mapping[str, np.ndarray] = field(default_factory=dict)

    @cached_property
    def hash(self) -> str:
        """The SHA-256 of `to_bytes()`, which names this version."""
        return hashlib.sha256(self.to_bytes()).hexdigest()

    def to_bytes(self) -> bytes:
        """A ZIP of the card and one `.npy` per array, without `personal`; equal models give equal bytes."""
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as archive:
            archive.writestr(zipfile.ZipInfo(_CARD), json.dumps(self.card, indent=1, sort_keys=True))
            for name, array in sorted(self.arrays.items()):
                with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w") as member:
                    np.save(member, np.asarray(array, order="C"), allow_pickle=False)
        return packed.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> Model:
        try:
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                    raise ValueError(f"it unpacks to more than {MAX_UNPACKED_BYTES >> 30} GiB")
                arrays = {
                    name.removesuffix(".npy"): np.load(io.BytesIO(archive.read(name)), allow_pickle=False)
                    for name in archive.namelist()
                    if name != _CARD
                }
                return cls(arrays, dict(json.loads(archive.read(_CARD))))
        except (zipfile.BadZipFile, KeyError, TypeError, ValueError) as error:
            raise WrongCall(f"This is not a Tamperlens model: {error}") from error
