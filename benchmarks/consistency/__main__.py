"""Screens a folder from training.applications, and counts the cases flagged: python -m benchmarks.consistency FOLDER

A fraud is caught if `consistency` accuses its case, so no other analyzer is run on it. An honest case gets them all.
"""

import argparse
import csv
import json
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import tamperlens

DECLARED = ("person", "date", "place", "total")


def screen(folder, cases, home, analyzers):
    manifest = home / "cases.csv"
    with manifest.open("w", newline="", encoding="utf-8") as file:
        rows = csv.writer(file)
        rows.writerow(["path", "case", "party", *DECLARED])
        for case in cases:
            declared = [case["declared"].get(name, "") for name in DECLARED]
            rows.writerow([folder.resolve() / case["case"], case["case"], case["party"], *declared])
    for _ in tamperlens.scan(manifest, analyzer=analyzers, home=home):
        pass


def report(cases, home):
    outcomes, accusers = defaultdict(list), Counter()
    for case in (case for case in cases if not case.get("setting")):
        record = tamperlens.case(case["case"], home=home)
        alarms = [finding for finding in record.findings if not finding.note]
        medium = "screenshots" if case["screenshots"] else "PDFs"
        if case["fraud"]:
            for group in (f"caught: {case['fraud']}", f"caught, as {medium}", "caught, in all"):
                outcomes[group].append(bool(alarms))
            if not alarms:
                print(f"{case['case']}: missed {case['fraud']}")
            continue
        outcomes[f"honest, accused by consistency, as {medium}"].append(bool(alarms))
        outcomes["honest, with something that consistency could not check"].append(bool(record.unchecked))
        outcomes["honest, flagged by anything"].append(record.verdict == "suspicious")
        results = [result for exhibit in record.exhibits for result in exhibit.results]
        accusers.update({result.analyzer for result in results if result.verdict == "suspicious"})
        for finding in alarms:
            print(f"{case['case']}: {finding.summary}")
    for name, flags in sorted(outcomes.items()):
        print(f"{name:58} {sum(flags):4} of {len(flags):4}  {sum(flags) / len(flags):6.1%}")
    for analyzer, count in accusers.items():
        print(f"{'honest, flagged by ' + analyzer:58} {count:4}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", choices=("fraudulent", "honest"))
    parser.add_argument("--home", type=Path, help="keep the store here, so that a run can be resumed")
    options = parser.parse_args()
    cases = [json.loads(line) for line in (options.folder / "truth.jsonl").read_text(encoding="utf-8").splitlines()]
    with tempfile.TemporaryDirectory() as scratch:
        home = options.home or Path(scratch)
        home.mkdir(parents=True, exist_ok=True)
        frauds = {case["case"] for case in cases if case["fraud"]}
        for half, analyzers in (("fraudulent", ["consistency"]), ("honest", [])):
            if options.only in (None, half):
                chosen = [it for it in cases if (it["case"].removesuffix("-earlier") in frauds) == bool(analyzers)]
                screen(options.folder, chosen, home, analyzers)
                report(chosen, home)


if __name__ == "__main__":
    main()
