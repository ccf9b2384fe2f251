import csv
import io
import signal
import subprocess
import sys

import numpy as np
import pytest

from harness.pictures import counts, json_lines, picture, pictures, run, running, submit
from harness.servers import free_port, until
from harness.trial_plugin.trial_analyzers import WAIT


def test_scan_prints_the_promised_json_and_exits_with_1_for_a_bad_file(trial, tmp_path):
    picture(tmp_path / "claims" / "0412.png", red=True)
    (tmp_path / "claims" / "empty.jpg").touch()

    good, bad = json_lines(run("scan", "claims", "--json", "--maps", "out", expect=1, cwd=tmp_path).stdout)

    assert good.keys() >= {"file", "sha256", "kind", "family", "verdict", "score", "error", "maps", "results"}
    assert (good["file"], good["verdict"], good["error"]) == ("claims/0412.png", "suspicious", None)
    assert (tmp_path / good["maps"][0]).is_file()
    red = next(result for result in good["results"] if result["analyzer"] == "red")
    assert red.keys() >= {"version", "model", "verdict", "score"}
    assert red["findings"][0].items() >= {"summary": "This region is red.", "page": 1}.items()
    assert (bad["verdict"], bad["score"], "empty" in bad["error"]) == (None, None, True)
    assert json_lines(run("results", "--json").stdout) == [good | {"maps": []}, bad]
    assert run("status", "--json").stdout == '{"queued": 0, "running": 0, "done": 1, "failed": 1, "cancelled": 0}\n'


def test_a_file_s_name_stays_text_in_a_spreadsheet_and_on_a_terminal(trial, tmp_path):
    picture(tmp_path / "=cmd()\x1b[2J.png", red=True)
    table = run("scan", "=cmd()\x1b[2J.png", "--case", "@SUM(1)", cwd=tmp_path).stdout
    assert "\x1b" not in table and "This region is red." in table

    (row,) = csv.DictReader(io.StringIO(run("results", "--csv").stdout.removeprefix("\ufeff")))
    assert (row["file"][:5], row["case"], row["verdict"]) == ("'=cmd", "'@SUM(1)", "suspicious")

    run("features", "red", "--output", tmp_path / "features.npz")
    assert np.load(tmp_path / "features.npz")["values"].shape == (1, 3)


@pytest.mark.parametrize(
    "call", ["scan missing.jpg", "results --case nonesuch", "cancel", "models activate abcd", "plugins new Bad"]
)
def test_a_wrong_call_exits_with_2_and_one_line(call):
    said = run(*call.split(), expect=2).stderr
    assert said.startswith("Error: ") and said.count("\n") == 1


def test_help_loads_no_heavy_library():
    code = "import sys, tamperlens.cli; print(*{'numpy', 'sqlalchemy', 'pydantic', 'fastapi'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


def test_ctrl_c_puts_the_file_in_hand_back_and_a_second_scan_finishes_it(sqlite_store, tmp_path, home):
    picture(tmp_path / "a.png", mood=WAIT)
    with running("scan", tmp_path) as scanning:
        until(lambda: counts(sqlite_store).get("running"))
        scanning.send_signal(signal.SIGINT)
        assert scanning.wait() == 130
    assert counts(sqlite_store) == {"queued": 1}

    (home / "go").touch()
    run("scan", tmp_path)
    assert len(run("results", "--history", "--json").stdout.splitlines()) == 1


def test_ctrl_c_ends_a_command_whose_threads_are_stuck():
    code = """
import signal, threading
from tamperlens import cli

@cli.app.command()
def stuck():
    threading.Thread(target=threading.Event().wait).start()
    signal.raise_signal(signal.SIGINT)

signal.signal(signal.SIGINT, signal.default_int_handler)
cli.main()
"""
    assert subprocess.run([sys.executable, "-c", code, "stuck"], timeout=120).returncode == 130


def test_a_watched_folder_feeds_a_worker(sqlite_store, tmp_path):
    with running("watch", tmp_path, "--settle", "0"), running("worker", "--concurrency", "1"):
        pictures(tmp_path / "claim-1", 2)
        until(lambda: counts(sqlite_store) == {"done": 2})
        assert "routing, red, moody, shade" in run("status").stdout
    assert len(run("results", "--case", "claim-1", "--json").stdout.splitlines()) == 2


def test_models_move_between_installations(trial, tmp_path, monkeypatch):
    said = run("enrol", "forms", pictures(tmp_path / "pages", 3)).stdout
    (version,) = json_lines(run("models", "list", "--json").stdout)
    assert version["hash"][:12] in said and "Learnt from 3 pages." in said
    run("models", "export", version["hash"][:6], "--output", tmp_path / "forms.zip")

    monkeypatch.setenv("TAMPERLENS_HOME", str(tmp_path / "elsewhere"))
    run("models", "import", tmp_path / "forms.zip")
    assert json_lines(run("scan", picture(tmp_path / "a.png", 9), "--json").stdout)[0]["family"] == "forms"


def test_doctor_names_each_fault_and_its_remedy(sqlite_store, tmp_path, monkeypatch):
    assert "FAIL" not in run("doctor").stdout

    submit(sqlite_store, picture(tmp_path / "a.png"))
    monkeypatch.setenv("TAMPERLENS_BROKER_URL", f"redis://:hunter2@127.0.0.1:{free_port()}")
    monkeypatch.setenv("TAMPERLENS_ANALYZERS__RED__LEVEL", "high")
    monkeypatch.setenv("TAMPERLENS_FILES_URL", str(tmp_path / "other"))
    said = run("doctor", expect=1).stdout
    failed = [line[6:].split(":")[0] for line in said.splitlines() if line.startswith("FAIL")]
    assert failed == ["Analyzer red", "Broker", "Files", "Queue"]
    assert "Start Redis" in said and "hunter2" not in said
