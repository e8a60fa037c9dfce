import random
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from tooltrust.servers.proxy.history.database import HistoryRow, open_history
from tooltrust.servers.proxy.history.policy import POOL_CAP, SOURCE_CAP, Evidence, choose, weigh
from tooltrust.servers.proxy.history.recorder import Recorder
from tooltrust.servers.proxy.history.records import HALF_LIFE, Key, UsageRecord

KEY, PATH = Key("a", "search"), Path("history.sqlite")


def test_evidence_fades_with_time_and_with_use_but_counts_stay():
    record = UsageRecord().after("success", 1).after("timeout", 99).after("success", 2)
    assert record.latency == pytest.approx((0.95**2 + 2) / (0.95**2 + 1))
    assert weigh(record, [], HALF_LIFE) == pytest.approx((record.good / 2, 0.95 / 2, 3))
    assert weigh(record, [], -HALF_LIFE).good == record.good  # a clock that was set back
    for _ in range(200):
        record = record.after("crash", 0)
    assert (record.success, round(record.good, 3), round(record.bad)) == (2, 0, 20)


def test_a_change_costs_credit_and_sheds_no_failure():
    record = UsageRecord("d", "s", good=8, bad=2, updated=5)
    assert record.defined_as("d", "s") == record
    assert record.defined_as("d", "t") == UsageRecord("d", "t", good=2, bad=2, updated=5, changed=5)


def test_others_are_capped_and_give_way_to_what_is_seen_here():
    loud = UsageRecord("d", "s", good=1e9)
    assert weigh(UsageRecord(), [loud], 0).good == pytest.approx(SOURCE_CAP)
    assert weigh(UsageRecord(), [loud] * 1000, 0).good == pytest.approx(POOL_CAP)
    assert weigh(UsageRecord(rounds=300), [loud] * 1000, 0).good < 0.5


@pytest.mark.parametrize("good", [SOURCE_CAP, 20, 1e9])
def test_a_merged_record_of_any_size_fades_and_loses_credit_for_a_change(good):
    theirs = [UsageRecord("d", "s", good=good)]
    assert weigh(UsageRecord(), theirs, HALF_LIFE).good == pytest.approx(SOURCE_CAP / 2)
    assert weigh(UsageRecord("other", "s"), theirs, 0).good == pytest.approx(SOURCE_CAP / 4)


def test_a_newcomer_is_tried_and_equals_share():
    chance, proven = random.Random(0), Evidence(20, 0, 999)
    assert choose([proven, Evidence(0, POOL_CAP, 0)], chance) == 1
    assert 400 < sum(choose([proven, proven], chance) for _ in range(1000)) < 600
    assert sum(choose([proven, Evidence(1, 3, 4)], chance) for _ in range(1000)) < 10


def test_a_merge_keeps_the_later_copy_and_never_touches_our_own():
    old, new = (
        HistoryRow(KEY, "them", UsageRecord(success=n, revision=n, updated=9e10)) for n in (1, 2)
    )
    with open_history(PATH) as history:
        assert history.merge([new, old, new._replace(source=history.source)]) == 1
        ((_, source, record),) = before = history.rows()
        assert (source, record.success) == ("them", 2)
        assert record.updated <= time.time()
        assert (history.merge([old, new]), history.rows()) == (0, before)


def test_a_locked_history_loses_nothing(caplog):
    with Recorder.open(PATH) as recorder, closing(sqlite3.connect(PATH)) as other:
        other.execute("BEGIN IMMEDIATE")
        for _ in range(3):
            recorder.called(KEY, "success", 1)
        assert recorder.evidence(KEY).calls == 3
    assert caplog.text.count("Cannot write the history") == 1
    with open_history(PATH) as history:
        assert history.rows()[0].record.success == 3


def test_a_damaged_history_is_left_as_it_is(caplog):
    PATH.write_text("Not a database, but someone's notes.")
    with Recorder.open(PATH) as recorder:
        recorder.called(KEY, "crash", 1)
        assert recorder.evidence(KEY).calls == 1
    assert PATH.read_text().startswith("Not a database")
    assert "Cannot use the history" in caplog.text


def test_a_change_is_noticed_across_runs():
    for hashes, changes in [("ds", {}), ("ds", {}), ("dt", {KEY: ["schema"]}), ("dt", {})]:
        with Recorder.open(PATH) as recorder:
            assert recorder.listed({KEY: tuple(hashes)}) == changes
