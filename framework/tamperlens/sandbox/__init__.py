"""Child processes in which files are decoded and analysed, under limits of time and memory.

Each sandbox is a loky pool of one, so a crash costs only what that child held. The child notes what it is doing in
a small shared file, from which the parent learns which step crashed, and that a step has hung.
"""

from tamperlens.sandbox.child import doing
from tamperlens.sandbox.parent import Sandbox, Stopped
from tamperlens.sandbox.pool import SandboxPool, warm_sandboxes

__all__ = ["Sandbox", "SandboxPool", "Stopped", "doing", "warm_sandboxes"]
