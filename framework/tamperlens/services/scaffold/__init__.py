"""Writes a new plugin package from the templates beside this file."""

from __future__ import annotations

import re
from importlib.resources import files
from pathlib import Path
from string import Template

from tamperlens.api.errors import WrongCall
from tamperlens.config.registry import NAME, ROUTING, installed

_TARGETS = {
    "analyzer.py": "tamperlens_$module.py",
    "test.py": "test_$module.py",
    "pyproject.toml": "pyproject.toml",
    "hatch_build.py": "hatch_build.py",
    "README.md": "README.md",
}


def write(name: str, parent: Path, for_cases: bool = False) -> Path:
    """Writes the package into `parent / name`, and gives the path of its analyzer's module.

    Its analyzer examines pages or, `for_cases`, holds a case's files against each other.
    """
    if not NAME.fullmatch(name) or not name[-1].isalnum():
        raise WrongCall("A name is lower-case letters, digits, '-' and '_', from a letter to a letter or digit.")
    module, folder = name.replace("-", "_"), parent / name
    plugins = {getattr(plugin, "__name__", "") for plugin in installed().manager.get_plugins()}
    if name in (ROUTING, *installed().analyzers) or f"tamperlens_{module}" in (*plugins, "tamperlens_migrations"):
        raise WrongCall(f"The name {name} is already in use.")
    if folder.exists():
        raise WrongCall(f"{folder} exists already.")
    words = {"name": name, "module": module, "cls": "".join(map(str.title, re.split("[-_]", name))) + "Analyzer"}
    folder.mkdir()
    for template, target in _TARGETS.items():
        variant = "case_" if for_cases and template in ("analyzer.py", "test.py") else ""
        text = (files(__name__) / "template" / f"{variant}{template}.tmpl").read_text(encoding="utf-8")
        (folder / Template(target).substitute(words)).write_text(Template(text).substitute(words), encoding="utf-8")
    return folder / f"tamperlens_{module}.py"
