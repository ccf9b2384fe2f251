"""Counts origins: `python -m benchmarks.provenance.origins [--resave] FOLDER…`.

With --resave, it takes the files that it calls a camera's or an issuer's own, and counts those that it still calls so
after each way of saving them again with their metadata.
"""

import sys
import tempfile
from collections import Counter, defaultdict
from contextlib import suppress
from itertools import islice
from pathlib import Path

from tamperlens import Unreadable, read
from tamperlens.routing.kinds import kind_of
from tamperlens.toolkit.origin import origin_of
from training.resaving import PDF_WAYS, PHOTO_WAYS


def origin(path):
    pages = list(islice(read(path), 2))
    for page in pages:
        page.kind = kind_of(page)
    return origin_of(pages[0].exhibit, [page.summary() for page in pages])


def main(folders, resave):
    again = defaultdict(Counter)
    for folder in folders:
        found = Counter()
        for path in sorted(path for path in folder.rglob("*") if path.is_file()):
            with suppress(Unreadable):
                found[own := origin(path)] += 1
                ways = {"camera": PHOTO_WAYS, "issuer": PDF_WAYS}.get(own, {}) if resave else {}
                for name, way in ways.items() if path.suffix.lower() in (".jpg", ".jpeg", ".pdf") else ():
                    with tempfile.NamedTemporaryFile() as saved:
                        Path(saved.name).write_bytes(way(path.read_bytes()))
                        again[name][origin(Path(saved.name)) == own] += 1
        print(folder, dict(found.most_common()), flush=True)
    for name, kept in again.items():
        print(f"{name}: {kept[True]} of {kept.total()} keep their origin")


if __name__ == "__main__":
    main([Path(argument) for argument in sys.argv[1:] if argument != "--resave"], "--resave" in sys.argv)
