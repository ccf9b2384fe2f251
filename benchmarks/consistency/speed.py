"""Times the analyzer on one case of more and more files: python -m benchmarks.consistency.speed

The files are the true facts of many applicants from one country in the same two years, under one party, so that nearly
every check has something to compare and to report.
"""

import time
from itertools import count, islice

from tamperlens import Case
from tamperlens_consistency import Consistency
from training.applications import FRAUDS, invent
from training.applications.exhibits import exhibit_of
from training.applications.locales import COUNTRIES


def main():
    analyzer = Consistency().using()
    cases = (invent(seed * len(COUNTRIES), FRAUDS[seed % len(FRAUDS)]) for seed in count())
    papers = list(islice((paper for case in cases for paper in case.papers), 10_000))
    for size in (20, 100, 1000, 10_000):
        exhibits = [exhibit_of(paper) for paper in papers[:size]]
        start = time.process_time()
        for exhibit in exhibits:
            list(analyzer.keys(exhibit))
        analyzer.analyze_case(Case(exhibits, names_party=True))
        seconds = time.process_time() - start
        print(f"{size:6} files  {seconds:6.2f} s of CPU  {1000 * seconds / size:5.2f} ms a file")


if __name__ == "__main__":
    main()
