from tests.server.site import evidence_analyzers, sqlite_site, warm_previews, warm_sandbox

__all__ = ["evidence_analyzers", "sqlite_site", "warm_previews", "warm_sandbox"]
