from tests.server.site import site, sqlite_site, warm_previews, warm_sandbox

__all__ = ["site", "sqlite_site", "warm_previews", "warm_sandbox"]
