"""Nothing leaves the machine, and nothing is run from the working folder."""

import os
import re
import signal
import subprocess
import sys
from contextlib import contextmanager

import httpx
import pytest
import typer.main
from PIL import Image

from harness.pictures import COMMAND, json_lines, picture, run
from harness.servers import free_port, program, until
from tamperlens.cli import app
from tamperlens.testing import sample_page

# Native libraries make their own connections, which only the system calls show. Each one is also made to fail.
_CALLS = "connect,sendto,sendmsg,sendmmsg"


class Tracer:
    """Runs commands as a new user would, and gathers every network address that they try to reach."""

    def __init__(self, folder):
        self.folder, self.user_home, self.traced = folder, folder / "user", set()
        self.user_home.mkdir()
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(("ORT_", "XDG_"))}
        self.environment = inherited | {"HOME": str(self.user_home)}

    def command(self, *arguments, refusing=True):
        self.traced.add(str(arguments[1]))
        trace = [
            program("strace"),
            "-f",
            "--seccomp-bpf",
            "-qq",
            "-A",
            "-o",
            self.folder / "calls",
            "-e",
            f"trace={_CALLS}",
        ]
        return [*trace, *(["-e", "inject=connect:error=ENETUNREACH"] if refusing else []), *map(str, arguments)]

    def run(self, *arguments, executable=COMMAND, expect=0, refusing=True, **how):
        command = self.command(executable, *arguments, refusing=refusing)
        done = subprocess.run(command, env=self.environment, cwd=self.folder, capture_output=True, text=True, **how)
        assert done.returncode == expect, done.stdout + done.stderr
        return done.stdout

    @contextmanager
    def running(self, *arguments):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "start_new_session": True}
        with subprocess.Popen(self.command(COMMAND, *arguments), env=self.environment, **quiet) as process:
            try:
                yield
            finally:
                os.killpg(process.pid, signal.SIGKILL)

    def addresses(self):
        """A name's look-up shows as port 53."""
        calls = (self.folder / "calls").read_text()
        return {(host, int(port)) for port, host in re.findall(r'sin6?_port=htons\((\d+)\)[^"]*"([^"]+)"', calls)}


@pytest.fixture
def tracer(tmp_path):
    return Tracer(tmp_path)


def samples(folder, kind, count, edited=False):
    folder.mkdir(parents=True)
    for seed in range(count):
        (folder / f"{seed}.jpg").write_bytes(sample_page(kind, seed, edited=edited).jpeg.data)
    return folder


def answers(url):
    try:
        return httpx.get(url, trust_env=False).is_success
    except httpx.TransportError:
        return False


def test_no_command_attempts_a_look_up_or_a_connection(tracer, tmp_path):
    photos, edited = (
        samples(tmp_path / "set/authentic", "photo", 12),
        samples(tmp_path / "set/forged", "photo", 12, True),
    )
    known, incoming = samples(tmp_path / "known", "document", 10), samples(tmp_path / "in", "photo", 1)
    scan = Image.fromarray(sample_page("document", 20).rgb)
    scan.save(incoming / "scan.pdf")
    scan.save(incoming / "scan.png")
    samples(tmp_path / "small/authentic", "photo", 1)
    for arguments in (
        ("enrol", "shop", known),
        ("scan", incoming, "--case", "claim", "--maps", "maps", "--jobs", "1"),
        ("submit", incoming, "--case", "night"),
        ("cancel", "--all"),
        ("retry",),
        ("rescreen", "--case", "claim"),
        ("worker", "--until-idle", "--concurrency", "1"),
        ("calibrate", photos, "--false-alarms", "0.25"),
        ("train", "benford", "--authentic", photos, "--forged", edited),
        ("evaluate", "small", "--jobs", "1"),
        ("features", "benford", "--output", "rows.npz"),
        ("report", "claim", "--output", "report.pdf"),
        *([name] for name in ("results", "cases", "status", "models", "families", "verify", "doctor")),
        *([name, "list"] for name in ("plugins", "token", "user", "webhook")),
        ("facts", "--case", "claim"),
        ("insights",),
        ("rules", "show"),
        ("storage", "take-over"),
        ("backup", "backup"),
        ("erase", "--case", "night", "--yes"),
    ):
        tracer.run(*arguments)
    tracer.run("-c", "import tamperlens; list(tamperlens.scan('in', case='python', jobs=1))", executable=sys.executable)
    port = free_port()
    with tracer.running("serve", "--port", port), tracer.running("watch", incoming, "--case", "drop", "--settle", "0"):
        until(lambda: answers(f"http://127.0.0.1:{port}/healthz"))
        until(lambda: {"reference": "drop", "state": "done"}.items() <= cases().get("drop", {}).items())
    tracer.environment["TAMPERLENS_HOME"] = str(tmp_path / "restored")
    tracer.run("restore", "backup")

    assert tracer.addresses() == set()
    assert [path for path in tracer.user_home.rglob("*") if re.search("microsoft|onnx", str(path), re.IGNORECASE)] == []
    assert typer.main.get_command(app).commands.keys() - tracer.traced == set(), "a command is not traced here"


def cases():
    return {case["reference"]: case for case in json_lines(run("cases", "--json").stdout)}


def test_the_configured_database_and_broker_are_all_that_is_reached(
    tracer, trial, postgres, postgres_url, redis, tmp_path
):
    tracer.environment |= {"TAMPERLENS_DATABASE_URL": postgres_url, "TAMPERLENS_BROKER_URL": redis.url}
    tracer.environment |= {
        name: value for name, value in os.environ.items() if name.startswith(("TAMPERLENS_A", "PYTHONP"))
    }
    tracer.run("submit", picture(tmp_path / "a.png"), refusing=False)
    tracer.run("worker", "--until-idle", "--concurrency", "1", refusing=False)
    assert tracer.addresses() == {("127.0.0.1", postgres.port), ("127.0.0.1", redis.port)}


def test_no_module_in_the_working_folder_is_run(trial, tmp_path):
    for name in ("loky", "multiprocessing", "numpy", "signal", "tamperlens", "sitecustomize"):
        (tmp_path / f"{name}.py").write_text(f"open('{name}.ran', 'w')\n")
    picture(tmp_path / "a.png")
    run("scan", "a.png", cwd=tmp_path)
    assert list(tmp_path.glob("*.ran")) == []


def test_compiled_code_runs_where_no_cache_can_be_written(monkeypatch):
    from numba.core import caching

    from tamperlens.toolkit.compiling import compiled

    def refuse(locator):
        raise PermissionError  # as every folder does on a read-only install with no home; root ignores modes

    monkeypatch.setattr(caching._CacheLocator, "ensure_cache_path", refuse)

    def double(number):
        return 2 * number

    with pytest.raises(RuntimeError, match="no locator available"):
        caching.FunctionCache(double)
    assert compiled()(double)(4) == 8
