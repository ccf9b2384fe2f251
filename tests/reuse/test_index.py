import threading
import uuid

import numpy as np
import pytest
from sqlalchemy import select

from tamperlens import Fingerprint
from tamperlens.screening.outcomes import IndexedPicture
from tamperlens.store.cases import intake
from tamperlens.store.db.database import chunks
from tamperlens.store.links import fingerprint_codes, fingerprints
from tamperlens.store.schema.cases import exhibits
from tamperlens.store.schema.links import buckets


def codes(seed, count=20):
    return np.random.default_rng(seed).integers(0, 1 << 48, count, np.uint64)


def new_exhibit(connection, owner="ann", sha256=None, party=None):
    row = {"public_id": uuid.uuid4().hex, "name": "a.png", "sha256": sha256 or uuid.uuid4().hex, "file_key": ""}
    row["case_id"] = intake.open_case(connection, "claim", owner, party=party).id
    return connection.scalar(exhibits.insert().returning(exhibits.c.id), row)


def index(store, codes, owner="ann", sha256=None, party=None):
    with store.write() as connection:
        id = new_exhibit(connection, owner, sha256, party)
        fingerprints.add(connection, owner, id, "a", "1", [IndexedPicture(1, 0, Fingerprint(codes, b"\0details"))])
    return id


def found(store, codes, asking=10**9, owner="ann", version="1", **options):
    with store.read() as connection:
        near = fingerprints.nearest(connection, owner, asking, "a", version, Fingerprint(codes), **options)
    return [id for id, _ in near]


def entries(store):
    with store.read() as connection:
        return dict(connection.execute(select(buckets)).all())


def test_the_picture_that_shares_most_codes_comes_first(store):
    few, many, _ = index(store, codes(1)[:3]), index(store, codes(1)[3:]), index(store, codes(2))
    assert found(store, codes(1)) == [many, few]


@pytest.mark.parametrize(("flipped", "matches"), [(0b1111111, True), (0b11111111, False), (1 << 28, False)])
def test_codes_match_within_seven_of_their_lowest_bits(sqlite_store, flipped, matches):
    id = index(sqlite_store, [2**48 - 1])
    assert found(sqlite_store, [(2**48 - 1) ^ flipped]) == [id] * matches


def test_a_look_up_stays_with_one_submitter_one_version_and_one_side(store):
    first, second, third = (index(store, codes(1), sha256="same") for _ in range(3))
    index(store, codes(1), owner="bob", sha256="same")
    assert found(store, codes(1), second) == [first]
    assert found(store, codes(1), second, later=True) == [third]
    assert found(store, codes(1), third, later=True) == []
    assert found(store, codes(1), version="2") == found(store, codes(1), owner="cat") == []


def test_adding_again_changes_nothing_and_a_new_version_replaces_the_old(store):
    id, picture = index(store, codes(1)), IndexedPicture(1, 0, Fingerprint(codes(1), b"\0details"))
    before = entries(store)
    with store.write() as connection:
        fingerprints.add(connection, "ann", id, "a", "1", [picture])
        [(_, kept)] = fingerprints.nearest(connection, "ann", id + 1, "a", "1", picture.fingerprint)
    assert entries(store) == before
    assert (kept.fingerprint.codes.tolist(), kept.fingerprint.details) == (codes(1).tolist(), b"\0details")
    with store.write() as connection:
        fingerprints.add(connection, "ann", id, "a", "2", [picture])
    assert (found(store, codes(1)), found(store, codes(1), version="2")) == ([], [id])
    assert len(entries(store)) == len(before)


def test_erasing_leaves_the_buckets_as_they_were_before(store):
    index(store, codes(1))
    before = entries(store)
    id = index(store, np.concatenate([codes(1)[:5], codes(2)]))
    with store.write() as connection:
        fingerprints.erase(connection, [id])
    assert entries(store) == before


def test_a_few_rare_codes_outweigh_a_template_whose_buckets_stop_growing(sqlite_store):
    template = codes(0, 60)
    pages = [index(sqlite_store, np.concatenate([template, codes(seed, 4)])) for seed in range(1, 100)]
    assert found(sqlite_store, np.concatenate([template, codes(99, 4)[:2]]))[0] == pages[-1]
    assert max(map(len, entries(sqlite_store).values())) == 8 * fingerprint_codes.COMMON_FROM


def test_copies_of_one_form_neither_crowd_out_another_picture_nor_hide_the_same_file(sqlite_store):
    other = index(sqlite_store, codes(1)[:5])
    for _ in range(70):
        index(sqlite_store, codes(1), sha256="form")
    assert other in found(sqlite_store, codes(1))
    first, second = (index(sqlite_store, codes(1), sha256="all of its codes are common") for _ in range(2))
    assert found(sqlite_store, codes(1), second)[0] == first


@pytest.mark.parametrize("at_once", [1, 100])
def test_the_copies_that_are_left_are_found_after_the_first_are_erased(store, at_once):
    copies = [index(store, codes(1)) for _ in range(fingerprint_codes.COMMON_FROM + 6)]
    for erased in chunks(copies[:-3], at_once):
        with store.write() as connection:
            fingerprints.erase(connection, erased)
    for _ in range(3):
        [left, *_] = found(store, codes(1))
        with store.write() as connection:
            fingerprints.erase(connection, [left])
    assert entries(store) == {}


@pytest.mark.parametrize("sha256", ["same", None])
def test_a_partys_own_copies_do_not_hide_another_partys(store, sha256):
    for _ in range(30):
        index(store, codes(1), sha256=sha256, party="ann")
    other = index(store, codes(1), sha256=sha256, party="bo")
    assert other in found(store, codes(1), index(store, codes(1), sha256=sha256, party="ann"))


def test_hundreds_of_later_look_alikes_do_not_hide_an_earlier_copy(sqlite_store):
    earlier, asking = index(sqlite_store, codes(1, 500)[:1]), index(sqlite_store, codes(1, 500))
    for pair in codes(1, 500)[2:].reshape(-1, 2):
        index(sqlite_store, pair)
    assert found(sqlite_store, codes(1, 500), asking) == [earlier]


def test_workers_that_add_and_erase_at_once_lose_no_entry(store):
    def work(seed):
        for _ in range(3):
            index(store, np.random.default_rng(seed).permutation(codes(1)))
            passing = index(store, codes(1))
            with store.write() as connection:
                fingerprints.erase(connection, [passing])

    threads = [threading.Thread(target=work, args=[seed]) for seed in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert [len(held) for held in entries(store).values()] == [8 * 12] * 20
