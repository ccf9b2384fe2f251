"""Measures the index of `reuse` among a thousand and among a million pictures: recall, time and size.

    python -m benchmarks.reuse.scale FILE [--pictures 1000 1000000] [--postgresql]

FILE holds the real fingerprints that `benchmarks.reuse --keep` saved. Those that have a disguised copy are indexed in
the ordinary way, after the synthetic ones, which are written straight into the tables. Each synthetic picture is a
distant relative of a real one that is not sought, with some bits of every code flipped. Three in ten are pages of
templates, which share most of their codes. Stray codes are then added, until a look-up matches as many by
chance as it does among real pictures.
"""

import argparse
import pickle
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from sqlalchemy import text

from benchmarks.reuse.__main__ import OWNER, REUSE, index, nearest
from harness.servers import Postgres
from tamperlens import Fingerprint
from tamperlens.config import settings
from tamperlens.store.cases import intake
from tamperlens.store.db.database import Store
from tamperlens.store.links import fingerprint_codes as coding
from tamperlens.store.links import fingerprints
from tamperlens_reuse import codes, search
from tamperlens_reuse.landmarks import CODES, Landmarks, Trait

BUCKET_FLIPS, OTHER_FLIPS, TEMPLATE_FLIPS, STRAY_FLIPS = 0.05, 0.12, 0.02, 0.18  # the chance of each bit
TEMPLATE_SHARE, TEMPLATE_CODES, PAGES_PER_TEMPLATE = 0.3, 55, 300
PAGES_PER_FILE = 20
SPACE = fingerprints.space_of(OWNER, REUSE.name, REUSE.fingerprint_version)


def flips(rng, shape, bucket_chance, other_chance):
    chances = np.where(np.arange(Fingerprint.CODE_BITS) < coding.LOOSE_BITS, other_chance, bucket_chance)
    masks = (rng.random((1 << 16, len(chances))) < chances) @ (1 << np.arange(len(chances), dtype=np.uint64))
    return masks[rng.integers(0, len(masks), shape, np.uint16)]


def synthetic(seeds, count, rng):
    """Count×88 codes, and whether the index would enter each, which it does not once a code is common."""
    table = np.stack([seed.codes for seed in seeds])[np.arange(count) % len(seeds)]
    table ^= flips(rng, table.shape, BUCKET_FLIPS, OTHER_FLIPS)
    entered = np.ones(table.shape, bool)
    templates = max(1, round(count * TEMPLATE_SHARE / PAGES_PER_TEMPLATE))
    pages = np.arange(templates * PAGES_PER_TEMPLATE)
    noise = flips(rng, (len(pages), TEMPLATE_CODES), TEMPLATE_FLIPS, TEMPLATE_FLIPS)
    table[pages, :TEMPLATE_CODES] = table[pages % templates, :TEMPLATE_CODES] ^ noise
    exact = noise >> coding.LOOSE_BITS == 0
    entered[pages, :TEMPLATE_CODES] = (pages // templates < coding.COMMON_FROM)[:, None] | ~exact
    return table, entered


def bucket_rows(table, entered):
    places = np.flatnonzero(entered).astype(np.uint64)
    ordered = np.sort(table.ravel()[entered.ravel()] >> coding.LOOSE_BITS << 32 | places)
    places = ordered.astype(np.uint32)
    entries = coding.entries_of(places // CODES + 1, table.ravel()[places])
    starts = np.searchsorted(ordered, np.arange((1 << Fingerprint.EXACT_BITS) + 1, dtype=np.uint64) << 32).tolist()
    for bucket in np.flatnonzero(np.diff(starts)).tolist():
        yield SPACE << Fingerprint.EXACT_BITS | bucket, entries[starts[bucket] : starts[bucket + 1]].tobytes()


def load(connection, table, columns, rows):
    if connection.dialect.name == "sqlite":
        marks = ",".join("?" * len(columns.split(",")))
        connection.connection.executemany(f"INSERT INTO {table} ({columns}) VALUES ({marks})", rows)
        return
    with connection.connection.cursor().copy(f"COPY {table} ({columns}) FROM STDIN") as copy:
        for row in rows:
            copy.write_row(row)


def fill(store, seeds, table, entered):
    packed, width, analyzer = coding.packed(table.ravel()), CODES * Fingerprint.CODE_BITS // 8, 2**59
    with store.write() as connection:
        case = intake.open_case(connection, "synthetic", OWNER).id
        files = ((case, 0, *[f"{n:032}"] * 4) for n in range(-(-len(table) // PAGES_PER_FILE)))
        load(connection, "exhibits", "case_id, created_at, public_id, name, sha256, fingerprint", files)
        rows = (
            (n // PAGES_PER_FILE + 1, analyzer, SPACE, n % PAGES_PER_FILE + 1, 0, packed[n * width : (n + 1) * width])
            for n in range(len(table))
        )
        rows = ((*row, seeds[n % len(seeds)].details) for n, row in enumerate(rows))
        load(connection, "fingerprints", "exhibit_id, analyzer, space, page, part, codes, details", rows)
        load(connection, "fingerprint_buckets", "id, entries", bucket_rows(table, entered))
        if store.shared:
            connection.execute(text("ANALYZE"))


def index_bytes(store):
    query = "SELECT sum(pgsize) FROM dbstat WHERE aggregate = 1 AND name IN (SELECT name FROM sqlite_master WHERE {})"
    query = query.format("tbl_name LIKE 'fingerprint%'")
    if store.shared:
        query = "SELECT pg_total_relation_size('fingerprints') + pg_total_relation_size('fingerprint_buckets')"
    with store.read() as connection:
        return connection.scalar(text(query))


def server_seconds(store):
    """The CPU time that PostgreSQL has spent on the connection that the store's pool hands out."""
    if not store.shared:
        return 0.0
    with store.read() as connection:
        pid = connection.scalar(text("SELECT pg_backend_pid()"))
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e9


def chance_matches(pictures, queries):
    """How many codes a photograph's look-up matches in a thousand unrelated pictures."""
    known = np.sort(np.concatenate(pictures))
    found = []
    for query in queries:
        near = np.isin(known >> coding.LOOSE_BITS, query.probes >> coding.LOOSE_BITS)
        found.append(len(codes.matching(known[near], query.probes)[0]))
    return 1000 * float(np.mean(found)) / len(pictures)


def add_strays(table, probes, share, rng):
    """Replaces a share of the codes by ones that the look-ups will match."""
    count = round(table.size * share)
    strays = probes[rng.integers(0, len(probes), count)] ^ flips(rng, count, 0, STRAY_FLIPS)
    table.ravel()[rng.integers(0, table.size, count)] = strays


def measure(store, real, queries, count):
    rng, sought = np.random.default_rng(0), {id for id, _ in queries}
    seeds = [it for id, it in real.items() if id not in sought and len(it.codes) == CODES]
    photos = [it for _, it in queries if Trait.DOCUMENT not in Landmarks.of(it).traits]
    table, entered = synthetic(seeds, count - len(sought), rng)
    sample = rng.choice(len(table), min(len(table), 2000), replace=False)
    wanted = chance_matches([it.codes for it in seeds], photos)
    lacking = max(0, wanted - chance_matches(table[sample], photos))
    probes = np.concatenate([it.probes for _, it in queries])
    add_strays(table, probes, lacking / 1000 * len(queries) / CODES, rng)
    print(
        f"Chance matches: {wanted:.0f} among real, {chance_matches(table[sample], photos):.0f} among synthetic",
        flush=True,
    )
    fill(store, seeds, table, entered)
    ids = {id: index(store, real[id]) for id in sorted(sought)}
    times, found, strangers = [], 0, 0
    for id, query in queries:
        server, start = server_seconds(store), time.process_time()
        near = nearest(store, query)
        times.append(1000 * (time.process_time() - start + server_seconds(store) - server))
        own = Landmarks.of(query, probes=True)
        landmarks = [(other, Landmarks.of(it.fingerprint)) for other, it in near]
        similar = {other for other, marks in landmarks if search.similarity(own, marks)}
        found, strangers = found + (ids[id] in similar), strangers + len(similar - set(ids.values()))
    print(
        f"{count:,} pictures: {found} of {len(queries)} originals shortlisted, with {strangers} synthetic strangers; "
        f"CPU ms median {np.median(times):.0f}, 95th percentile {np.quantile(times, 0.95):.0f}, most {max(times):.0f}; "
        f"{index_bytes(store) / count:.0f} bytes a picture",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fingerprints", type=Path)
    parser.add_argument("--pictures", type=int, nargs="+", default=[1000, 1_000_000])
    parser.add_argument("--postgresql", action="store_true")
    options = parser.parse_args()
    real, queries = pickle.loads(options.fingerprints.read_bytes())
    for count in options.pictures:
        with ExitStack() as stack:
            home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            url = stack.enter_context(Postgres()).new_database() if options.postgresql else None
            measure(stack.enter_context(Store(settings.Settings(home=home, database_url=url))), real, queries, count)


if __name__ == "__main__":
    main()
