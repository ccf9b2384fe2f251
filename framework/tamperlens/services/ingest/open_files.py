"""Tells whether a program on this machine is still writing a file."""

from __future__ import annotations

import errno
import fcntl
import os
import signal
import sys
from pathlib import Path


def being_written(path: Path) -> bool:
    """Linux refuses a read lease on a file that is open for writing. It tells only the file's owner, or root."""
    if sys.platform != "linux":
        return False
    try:
        handle = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    except OSError:
        return False
    try:
        fcntl.fcntl(handle, fcntl.F_SETSIG, signal.SIGURG)  # The default, SIGIO, would kill this process.
        fcntl.fcntl(handle, fcntl.F_SETLEASE, fcntl.F_RDLCK)
    except OSError as error:
        # NFS and SMB mounts refuse every lease in the same way.
        return error.errno == errno.EAGAIN and _grants_leases(os.fstat(handle).st_dev)
    finally:
        os.close(handle)
    return False


def _grants_leases(device: int) -> bool:
    mounts = Path("/proc/self/mountinfo").read_text(errors="replace").splitlines()
    kinds = [line.split(" - ")[1] for line in mounts if line.split()[2] == f"{os.major(device)}:{os.minor(device)}"]
    return not any(kind.startswith(("nfs", "cifs", "smb")) for kind in kinds)
