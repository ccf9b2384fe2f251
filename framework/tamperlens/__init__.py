"""Screens photographs, scans, PDFs and screenshots for tampering. These names, `toolkit` and `testing` are public."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tamperlens.api.analyzer import API_VERSION as API_VERSION
    from tamperlens.api.analyzer import Analyzer as Analyzer
    from tamperlens.api.analyzer import AnalyzerSettings as AnalyzerSettings
    from tamperlens.api.case import Case as Case
    from tamperlens.api.case import CaseExhibit as CaseExhibit
    from tamperlens.api.case import CaseFinding as CaseFinding
    from tamperlens.api.case import CaseResult as CaseResult
    from tamperlens.api.case import EarlierExhibit as EarlierExhibit
    from tamperlens.api.case import Place as Place
    from tamperlens.api.comparison import Candidate as Candidate
    from tamperlens.api.comparison import Fingerprint as Fingerprint
    from tamperlens.api.comparison import Link as Link
    from tamperlens.api.declared import Declared as Declared
    from tamperlens.api.errors import CannotCheck as CannotCheck
    from tamperlens.api.errors import PasswordNeeded as PasswordNeeded
    from tamperlens.api.errors import TamperlensError as TamperlensError
    from tamperlens.api.errors import Unreadable as Unreadable
    from tamperlens.api.errors import WrongCall as WrongCall
    from tamperlens.api.extractor import ExhibitExtractor as ExhibitExtractor
    from tamperlens.api.extractor import Extractor as Extractor
    from tamperlens.api.facts import Fact as Fact
    from tamperlens.api.facts import Facts as Facts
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
    from tamperlens.api.records import FactRecord as FactRecord
    from tamperlens.api.result import Box as Box
    from tamperlens.api.result import Finding as Finding
    from tamperlens.api.result import Result as Result
    from tamperlens.api.roles import Calibratable as Calibratable
    from tamperlens.api.roles import CaseAnalyzer as CaseAnalyzer
    from tamperlens.api.roles import ComparingAnalyzer as ComparingAnalyzer
    from tamperlens.api.roles import Enrollable as Enrollable
    from tamperlens.api.roles import ExhibitAnalyzer as ExhibitAnalyzer
    from tamperlens.api.roles import Matching as Matching
    from tamperlens.api.roles import PageAnalyzer as PageAnalyzer
    from tamperlens.api.roles import Shortlisting as Shortlisting
    from tamperlens.api.roles import Trainable as Trainable
    from tamperlens.formats import read as read
    from tamperlens.services.exports import case as case
    from tamperlens.services.exports import facts as facts
    from tamperlens.services.exports import features as features
    from tamperlens.services.scan import scan as scan

# ONNX Runtime reports to Microsoft unless this is set before it is imported, by us or by a plugin.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

# Each name is imported on first use, so that `tamperlens --help` loads neither NumPy nor SQLAlchemy.
_MODULES = {
    "api.analyzer": ["API_VERSION", "Analyzer", "AnalyzerSettings"],
    "api.case": ["Case", "CaseExhibit", "CaseFinding", "CaseResult", "EarlierExhibit", "Place"],
    "api.declared": ["Declared"],
    "api.facts": ["Fact", "Facts"],
    "api.roles": [
        "Calibratable",
        "CaseAnalyzer",
        "ComparingAnalyzer",
        "Enrollable",
        "ExhibitAnalyzer",
        "Matching",
        "PageAnalyzer",
        "Shortlisting",
        "Trainable",
    ],
    "api.comparison": ["Candidate", "Fingerprint", "Link"],
    "api.extractor": ["ExhibitExtractor", "Extractor"],
    "api.errors": ["CannotCheck", "PasswordNeeded", "TamperlensError", "Unreadable", "WrongCall"],
    "services.exports": ["case", "facts", "features"],
    "formats": ["read"],
    "api.hooks": ["Attachment", "Dispatcher", "Format", "Kind", "Task", "Workplace", "hookimpl"],
    "api.jpeg": ["Jpeg"],
    "api.limits": ["Limits"],
    "api.model": ["Model"],
    "api.page": ["Exhibit", "Page", "PageSummary", "Placement"],
    "api.records": ["CaseRecord", "ExhibitRecord", "FactRecord"],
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
