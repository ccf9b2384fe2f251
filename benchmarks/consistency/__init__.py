"""Measures the `consistency` analyzer on invented applications and claims."""
