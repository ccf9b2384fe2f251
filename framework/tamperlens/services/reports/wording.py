"""Moved to templating.py."""

from tamperlens.services.reports.templating import moment as moment
