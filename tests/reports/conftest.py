from tests.server.site import sqlite_site, warm_previews, warm_sandbox

__all__ = ["sqlite_site", "warm_previews", "warm_sandbox"]
