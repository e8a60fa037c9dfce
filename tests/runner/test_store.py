import json
import sqlite3
from dataclasses import replace

import pytest

from tooltrust.core.errors import InputError, StoreError
from tooltrust.core.results import Spending
from tooltrust.core.types import Call, Failure, Message, Reply, Request, Tool, Usage
from tooltrust.runner.store import FILE_NAME, open_store, snapshot

REPLY = Reply("a\x00'); --\ud800", (Call("f", '{"a": '),), "length", Usage(3, 4, 0.5), ("note",))


def test_a_reply_comes_back_whole_and_is_never_replaced(tmp_path):
    with open_store(tmp_path) as store:
        store.put("m", "key", REPLY)
        store.put("m", "key", Reply("another"))
    with open_store(tmp_path) as store:
        assert store.get("m", "key") == REPLY
        assert store.get("other", "key") is None


def test_a_failure_lasts_until_a_reply(tmp_path):
    failure = Failure("refused", "no")
    with open_store(tmp_path) as store:
        store.put("m", "key", failure)
        assert (store.failure("m", "key"), store.get("m", "key")) == (failure, None)
        store.put("m", "key", REPLY)
        assert store.failure("m", "key") is None


def test_one_reply_with_no_usage_makes_the_tokens_unknown(tmp_path):
    with open_store(tmp_path) as store:
        store.put("m", "a", REPLY)
        store.put("m", "failed", Failure("refused", "no"))
        store.put("other", "b", Reply("Hello."))
        assert store.spending("m").prompt_tokens == 3
        store.put("m", "b", Reply("Hello."))
        assert store.spending("m") == Spending(3, None, None, None)


def test_one_unknown_price_makes_the_total_unknown(tmp_path):
    with open_store(tmp_path) as store:
        store.put("m", "a", REPLY)
        store.charge("m", Usage(1, 1, 0.25))
        assert store.spending("m") == Spending(2, 4, 5, 0.75)
        store.charge("m", Usage(1, 1, None))
        store.put("m", "b", REPLY)
        assert store.spending("m") == Spending(4, 8, 10, None)


def test_the_key_follows_order_but_not_the_group():
    def key(properties, group=""):
        tool = Tool("f", "", {"properties": dict.fromkeys(properties, True)})
        return Request((Message("user", "q"),), (tool,), group=group).key

    assert key("ab") != key("ba")
    assert key("ab") == key("ab", group="other")


def test_a_second_writer_is_refused_but_a_reader_is_not(tmp_path):
    with open_store(tmp_path) as store:
        store.put("m", "key", REPLY)
        with pytest.raises(InputError, match="Another tooltrust process"), open_store(tmp_path):
            pass
        with snapshot(tmp_path) as copy:
            assert copy.get("m", "key") == REPLY
            copy.put("m", "new", REPLY)
        assert store.get("m", "new") is None


def test_a_full_disk_keeps_what_was_stored(tmp_path):
    with open_store(tmp_path) as store:
        store.put("m", "key", REPLY)
        store._db.execute("PRAGMA max_page_count = 1")  # SQLite then reports a full disk
        with pytest.raises(StoreError, match="disk is full"):
            store.put("m", "big", Reply("x" * 100_000))
    with open_store(tmp_path) as store:
        assert store.get("m", "key") == REPLY
        assert store.spending("m").requests == 1


def test_a_newer_format_is_refused(tmp_path):
    connection = sqlite3.connect(tmp_path / FILE_NAME)
    connection.execute("PRAGMA user_version = 99")
    connection.close()
    with pytest.raises(InputError, match="Upgrade"), open_store(tmp_path):
        pass


def test_a_file_that_is_no_store_is_left_alone(tmp_path):
    (tmp_path / FILE_NAME).write_text("notes " * 100)
    with pytest.raises(InputError, match="not a database"), open_store(tmp_path):
        pass
    assert (tmp_path / FILE_NAME).read_text() == "notes " * 100


def test_a_reply_with_no_states_is_stored_in_the_first_form(tmp_path):
    with open_store(tmp_path) as store:
        store.put("m", "key", REPLY)
        (body,) = store._db.execute("SELECT body FROM replies").fetchone()
    assert " ".join(json.loads(body)) == "text calls finish_reason usage notes log_probabilities"


def test_whatever_changes_a_reply_changes_the_key():
    plain = Request((Message("assistant", ""),))
    calls = [(Call("f", "{}"),), (Call("f", "{ }"),), (Call("g", "{}"),), (Call("f", "{}"),) * 2]
    flags = ("open_call", "states_only", "until_call", "choice_only")
    requests = [
        plain,
        *(Request((Message("assistant", "", some),)) for some in calls),
        *(replace(plain, prefill=text) for text in ("a", "b")),
        *(replace(plain, **{flag: True}) for flag in flags),
    ]
    assert len({request.key for request in requests}) == len(requests)
    states = replace(plain, states_only=True)
    assert replace(states, max_tokens=5, until_call=True).key == states.key
