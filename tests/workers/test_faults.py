import pytest

from harness.faults import measure
from harness.trial_plugin.trial_analyzers import CRASH


@pytest.mark.parametrize(("embedded", "faults"), [(False, 8), (True, 4)], ids=["celery", "embedded"])
def test_every_file_ends_exactly_once_through_one_fault_of_each_kind(embedded, faults):
    found = measure(30 * faults, faults, embedded=embedded, lease_seconds=4, poisons=[CRASH])
    assert len(found["faults"]) == faults and found["analyzer failures"]
    harms = ("lost or stuck", "recorded twice", "wrong verdicts", "cases left open")
    assert {harm: found[harm] for harm in harms} == dict.fromkeys(harms, 0)
    assert found["workers that died unasked"] == []
