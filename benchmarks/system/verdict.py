"""Measures the whole verdict, and what each cue adds to it.

    python -m benchmarks.system.verdict CACHE --reference FOLDER… [--honest FOLDER…] [--forged FOLDER…]

Each reference folder is judged on a scale that was fitted on the others alone, and all other folders on the shipped
one. A folder that has `enrol/` beside it is screened with that family enrolled, unless it is a reference.
"""

import argparse
from collections import Counter
from dataclasses import replace
from pathlib import Path

from tamperlens.screening.judging.evidence import signals
from tamperlens.screening.judging.policy import Policy
from tamperlens.screening.judging.rules import Rule
from tamperlens.screening.judging.scale import Scale
from tamperlens.screening.judging.verdicts import judge
from training.scale.evidence import screened
from training.scale.fitting import fit

UNSCALED = Policy(scale=Scale({}, {}))


def flagged(screening, policy):
    return judge(screening, policy).verdict == "suspicious"


def without(policy, analyzer, cue):
    return replace(policy, rules=[Rule("", {"analyzer": [analyzer], "cue": [cue or ""]}, "note")])


def report(name, files, policy, needed):
    """Prints a folder's row, and counts the alarms that would go with each cue."""
    judged = [judge(screening, policy) for screening in files.values()]
    verdicts, rare = Counter(each.verdict for each in judged), sum((each.rarity or 0) > 10 for each in judged)
    unscaled = sum(flagged(screening, UNSCALED) for screening in files.values())
    print(f"| {name} | {len(files)} | {verdicts['suspicious']} | {unscaled} | {verdicts['inconclusive']} | {rare} |")
    for screening, judgement in zip(files.values(), judged, strict=True):
        for cue in {(signal.analyzer, signal.cue) for signal in signals(screening)}:
            needed[cue] += judgement.verdict == "suspicious" and not flagged(screening, without(policy, *cue))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cache", type=Path)
    for option in ("--reference", "--honest", "--forged"):
        parser.add_argument(option, type=Path, nargs="+", default=[])
    arguments = parser.parse_args()
    false_alarms, catches = Counter(), Counter()
    print("| Folder | Files | Suspicious | By the analyzers' own thresholds | Inconclusive | Rarer than 1 in 10 |")
    reference = {folder: screened(folder, arguments.cache) for folder in arguments.reference}
    for folder, files in reference.items():
        others = (each for other, found in reference.items() if other != folder for each in found.values())
        report(f"{folder.name} (left out)", files, Policy(scale=fit(others)[0]), false_alarms)
    for folders, needed in ((arguments.honest, false_alarms), (arguments.forged, catches)):
        for folder in folders:
            enrol = folder.with_name("enrol")
            files = screened(folder, arguments.cache, enrol if enrol.is_dir() else None)
            report(f"{folder.parent.name}/{folder.name}", files, Policy(), needed)
    print("\n| Analyzer | Cue | Catches that need it | False alarms that need it |")
    for analyzer, cue in sorted({*catches, *false_alarms}, key=str):
        print(f"| {analyzer} | {cue} | {catches[analyzer, cue]} | {false_alarms[analyzer, cue]} |")


if __name__ == "__main__":
    main()
