"""Structured logs for long-running commands: JSON lines, or columns on a terminal."""

import logging
import sys

import structlog


def to_standard_error() -> None:
    """Every field given as `extra`, such as a job's id, becomes a field of the line."""
    render = structlog.dev.ConsoleRenderer() if sys.stderr.isatty() else structlog.processors.JSONRenderer()
    formatter = structlog.stdlib.ProcessorFormatter(
        foreign_pre_chain=[
            structlog.stdlib.add_log_level,
            structlog.stdlib.ExtraAdder(),
            structlog.processors.TimeStamper("iso"),
            structlog.processors.format_exc_info,
        ],
        processor=render,
    )
    handler = logging.StreamHandler()
    handler.setFormatter(formatter)
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("tamperlens").setLevel(logging.INFO)
