"""Screens photographs, scans, PDFs and screenshots for tampering. These names, `toolkit` and `testing` are public."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tamperlens.api.analyzer import API_VERSION as API_VERSION
    from tamperlens.api.analyzer import Analyzer as Analyzer
    from tamperlens.api.analyzer import AnalyzerSettings as AnalyzerSettings
    from tamperlens.api.comparison import Candidate as Candidate
    from tamperlens.api.comparison import Fingerprint as Fingerprint
    from tamperlens.api.comparison import Link as Link
    from tamperlens.api.errors import TamperlensError as TamperlensError
    from tamperlens.api.errors import Unreadable as Unreadable
    from tamperlens.api.errors import WrongCall as WrongCall
    from tamperlens.api.extractor import Extractor as Extractor
    from tamperlens.api.hooks import Attachment as Attachment
    from tamperlens.api.hooks import Dispatcher as Dispatcher
    from tamperlens.api.hooks import Format as Format
    from tamperlens.api.hooks import Kind as Kind
    from tamperlens.api.hooks import Task as Task
    from tamperlens.api.hooks import Workplace as Workplace
    from tamperlens.api.hooks import hookimpl as hookimpl
    from tamperlens.api.jpeg import Jpeg as Jpeg
    from tamperlens.api.limits import Limits as Limits
    from tamperlens.api.model import Model as Model
    from tamperlens.api.page import Exhibit as Exhibit
    from tamperlens.api.page import Page as Page
    from tamperlens.api.page import PageSummary as PageSummary
    from tamperlens.api.page import Placement as Placement
    from tamperlens.api.records import CaseRecord as CaseRecord
    from tamperlens.api.records import ExhibitRecord as ExhibitRecord
    from tamperlens.api.result import Box as Box
    from tamperlens.api.result import Finding as Finding
    from tamperlens.api.result import Result as Result
    from tamperlens.formats import read as read
    from tamperlens.services.exports import features as features
    from tamperlens.services.scan import scan as scan

# ONNX Runtime reports to Microsoft unless this is set before it is imported, by us or by a plugin.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

# Each name is imported on first use, so that `tamperlens --help` loads neither NumPy nor SQLAlchemy.
_MODULES = {
    "api.analyzer": ["API_VERSION", "Analyzer", "AnalyzerSettings"],
    "api.comparison": ["Candidate", "Fingerprint", "Link"],
    "api.extractor": ["Extractor"],
    "api.errors": ["TamperlensError", "Unreadable", "WrongCall"],
    "services.exports": ["features"],
    "formats": ["read"],
    "api.hooks": ["Attachment", "Dispatcher", "Format", "Kind", "Task", "Workplace", "hookimpl"],
    "api.jpeg": ["Jpeg"],
    "api.limits": ["Limits"],
    "api.model": ["Model"],
    "api.page": ["Exhibit", "Page", "PageSummary", "Placement"],
    "api.records": ["CaseRecord", "ExhibitRecord"],
    "api.result": ["Box", "Finding", "Result"],
    "services.scan": ["scan"],
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}
__all__ = sorted(_HOMES)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'tamperlens' has no attribute {name!r}")
        return getattr(import_module(f"tamperlens.{_HOMES[name]}"), name)
