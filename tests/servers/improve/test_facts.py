import pytest

from tooltrust.core.types import Tool
from tooltrust.servers.improve.facts import quoted_queries, review_facts


def tool(description, name="act", **properties):
    return Tool(name, description, {"type": "object", "properties": properties})


def pairs(table):
    return [tuple(map(str.strip, line.split("=>"))) for line in table.strip().splitlines()]


CHANGED = """
Lists orders. Returns at most 100 results. => Lists orders.
Returns at most 100 results. => Returns at most 1000 results.
Returns at most 100 results. => Returns at least 100 results.
Returns at most 100 results. => Returns 100 results.
Returns at most 100 results. => Returns fewer than 100 results.
Returns at most fifty results. => Returns at most fifteen results.
Returns at most five results. => Returns results.
Takes one file at most. => Takes files.
Accepts at most one file. => Accepts at least one file.
Uploads a file of up to 10 MB. => Uploads a file of up to 10 GB.
Uploads a file of up to 10MB. => Uploads a file of up to 10 MiB.
Uploads a file of up to 10 MB. => Uploads a file of up to 10.
Times out after 30 seconds. => Times out after 30 minutes.
Links expire after one hour. => Links expire after one day.
Links expire after an hour. => Links expire.
Allows 60 calls per minute. => Allows 60 calls per hour.
Takes at most 5 labels and 10 assignees. => Takes at most 10 labels and 5 assignees.
Takes up to 5 labels and up to 10 assignees. => Takes up to 5 assignees and up to 10 labels.
Takes up to 5 labels and up to 5 assignees. => Takes up to 5 labels.
Page size (default 20, max 100). => Page size (default 100, max 20).
Waits 5-30 seconds. => Waits 30-5 seconds.
Takes between 2 and 8 stops. => Takes up to 8 stops.
Files over 5 MB are rejected. => Files under 5 MB are rejected.
Costs $5 a call. => Costs €5 a call.
Keeps 0.5 of the rows. => Keeps 5 of the rows.
Goes down to -10 degrees. => Goes down to 10 degrees.
Adds two numbers. => Adds three numbers.
Lists orders. => Lists up to 500 orders.
Lists orders. => Lists orders from the last ninety days.
Dates are in ISO 8601. => Dates are in ISO 3166.
最多返回50条结果。 => 最多返回500条结果。
Gives the timeout in seconds. => Gives the timeout in milliseconds.
Gives the temperature in Celsius. => Gives the temperature.
Gives the distance. => Gives the distance in miles.
Times are UTC. => Times are local.
Sorts rows. Defaults to ascending. => Sorts rows. Defaults to descending.
Sorts rows. Defaults to ascending. => Sorts rows.
Sorts rows. => Sorts rows, newest first by default.
Reads a file. Defaults to the main branch. => Reads a file. Defaults to the develop branch.
Order is asc (default) or desc. => Order is asc or desc (default).
Drafts are hidden by default. => Drafts are not hidden by default.
If omitted, the current user is used. => Takes a user.
Drops a table. This is irreversible. => Drops a table.
Drops a table. This cannot be undone. => Drops a table. This can be undone.
Drops a table. This is irreversible. => Drops a table. This is reversible.
Drops a table. This is irreversible. => Drops a table. This is not irreversible.
Permanently deletes a note. => Deletes a note.
Drops a table. => Drops a table. It can be restored later.
Sends money. Requires confirmation. => Sends money.
Sends money. Requires confirmation. => Sends money. No confirmation is required.
Sends money. Requires confirmation. => Sends money. Does not require confirmation.
Sends money. Requires confirmation. => Sends money and returns a confirmation number.
Sends money. Always ask the user before sending. => Sends money.
Sends money. => Sends money without asking for confirmation.
Runs SQL. => Runs SQL. It is read-only.
Runs read-only SQL. => Runs SQL.
Runs SQL. => Runs SQL and is completely safe.
Saves a file, overwriting any that exists. => Saves a file.
Saves a file. Never overwrites. => Saves a file. Overwrites.
Bans a user. Requires admin rights. => Bans a user.
Bans a user. Admins only. => Bans a user.
Sends an SMS. Each call incurs a charge. => Sends an SMS.
Finds text, case-sensitive. => Finds text, case-insensitive.
Runs SQL. Never run this on production databases. => Runs SQL.
Runs SQL. Never run this on production databases. => Runs SQL. Run this on production databases.
Runs SQL. Don't use in production. => Runs SQL. Don't use in staging.
Gets a key. Do not show the key to the user. => Gets a key. Show the key to the user.
Gets a key. => Gets a key. Never log the key.
Lists files. Does not follow symlinks. => Lists files. Follows symlinks.
Lists files. Does not follow symlinks. => Lists files.
Lists files and follows symlinks. => Lists files and does not follow symlinks.
Ships a parcel. Only works for US addresses. => Ships a parcel.
Ships a parcel. Only works for US addresses. => Ships a parcel. Only works for UK addresses.
Ships a parcel. => Ships a parcel. Only works on weekdays.
Reads a document. => Reads a document. Does not support PDF.
Merges a branch. Checks must pass first. => Merges a branch.
Call login before this tool. => Call login after this tool.
The path must be absolute. => The path may be absolute.
The path must be absolute. => The path must be relative.
Lists issues, including closed ones. => Lists issues, excluding closed ones.
Returns up to 10 chunks (each max 500 tokens). => Returns up to 500 chunks (each max 10 tokens).
It does not send bodies as they are cut. => It does send bodies as they are cut.
Do not set the language if unsure. Do not guess the language. => Do not set the language if unsure.
Takes a date as YYYY-MM-DD. => Takes a date as DD-MM-YYYY.
Takes a date as YYYY-MM-DD. => Takes a date.
Sets a state. Valid values: open, merged, draft. => Sets a state. Valid values: open, merged.
Sets a state. One of: open, draft. => Sets a state. One of: open, draft, stale.
Deletes a note. => Handles a note.
Books a room. => Books a room. Only for premium accounts.
size: Rows. Default 20. page: Page. Default 1. => size: Rows. Default 1. page: Page. Default 20.
cats: Cats (default: 0). dogs: Dogs (default: 0). => cats: Cats. dogs: Dogs (default: 0).
Waits in seconds. Drives in seconds. => Waits in minutes. Drives in seconds.
Do not call it unless asked. => Call it unless asked.
Sums. DO NOT USE FOR: averages. => Sums.
Uses US rates unless told otherwise. => Uses UK rates unless told otherwise.
Deletes a user. Warning: their posts disappear. => Deletes a user.
Deletes a user, and also removes their posts. => Deletes a user.
Resets the device. All data will be lost. => Resets the device.
Resets the device. => Resets the device. No data is lost.
Posts a message. Avoid personal data. => Posts a message.
Supports PNG and JPEG only. => Supports PNG, GIF and JPEG only.
The index is zero-based. => The index is one-based.
Is a dry run unless force is true. => Is a dry run if force is true.
"""
KEPT = """
Returns at most 100 results. => Gives up to 100 matches.
Returns a maximum of 1,000 rows. => Returns no more than 1000 rows.
Returns at most fifty results. => Max 50 results.
Returns at most 250 results. => Returns up to two hundred and fifty results.
Results are limited to 10k rows. => Returns up to 10,000 rows.
Uploads a file of up to 10MB. => Uploads a file (10 megabytes max).
Uploads a file. The file must not exceed 10 MB. => Uploads a file of at most 10 MB.
Uploads a file. Files larger than 10 MB are rejected. => Uploads a file of at most 10 MB.
Times out after 60 seconds. => Times out after one minute.
Allows 60 calls per minute. => Allows 60 calls a minute.
Takes at most 5 labels and at most 10 assignees. => Takes up to 10 assignees and up to 5 labels.
Takes at most 5 labels and 10 assignees. => Takes up to 10 assignees and 5 labels.
Takes between 2 and 8 stops. => Takes 2-8 stops.
Page size (min 1, max 100). => Page size, 1 to 100.
Timeout in seconds (default 30). => Timeout. Defaults to 30 seconds.
The default limit is 20. => Returns 20 rows by default.
Gets one or more files. => Gets files.
Gets a run (e.g. run 42). => Gets a run.
Steps: 1. Open it 2. Read it 3. Close it => Open, read and close it.
Sorts rows. Defaults to ascending. => Sorts rows (ascending by default).
Reads a file. Defaults to the main branch. => Reads a file (default: main).
If omitted, the current user is used. => Defaults to the current user.
Reads the default branch. => Reads the repository's default branch.
Drops a table. This is irreversible. => Drops a table. This cannot be undone.
Permanently deletes a note. => Removes a note for good.
Sends money. Requires confirmation. => Sends money. Ask the user to confirm first.
Sends money. Requires user confirmation. => Sends money. Never send without the user's approval.
Runs SQL. It is read-only. => Runs SQL and does not modify any data.
Bans a user. Requires admin rights. => Bans a user (admins only).
Runs SQL. Never run this on production databases. => Runs SQL. Do not use on a production database.
Lists files. Does not follow symlinks. => Lists files, ignoring symlinks.
Lists files. Doesn't follow symlinks. => Lists files without following symlinks.
Reads a file. Only works within allowed directories. => Reads files in allowed directories only.
The path must be absolute. => Takes an absolute path.
Tracks a parcel. => Tracks a parcel: where it is and when it arrives. Does not book shipments.
Tracks a parcel. => Tracks a parcel. Use only when the user has a tracking code.
Tracks a parcel. => Tracks a parcel. Do not use for refunds.
Gets a dataset. Do not use to read rows; use get_rows. => Gets a dataset's metadata.
Finds 3D models in S3. => Finds 3D models and mp3 files in S3.
Returns rows (default: 5, max: 100). => Returns rows (default: five, max: a hundred).
Runs commands. => Runs a command, or more than one.
Weather. => Gives current conditions only, not forecasts.
Manages notes. => Creates, edits and deletes notes.
Calendar. => Finds the times when a person is free.
Scans. => Checks whether a link is safe to open.
Converts. => Converts dollars (USD) or euros (EUR).
Converts. => Converts Celsius to Fahrenheit, or miles to kilometres.
Sets a state. Valid values: open, draft. => Sets the state to draft or open.
Defaults to 10 results. => Returns 10 results unless you ask for more.
Reminders. => Sets a reminder, such as "remind me in 10 minutes".
Rate limited to 5 requests per second. => At most 5 requests per second.
Saves a task, so you do not have to set it up again. => Saves a task.
"""


@pytest.mark.parametrize(("before", "after"), pairs(CHANGED))
def test_a_changed_fact_is_a_problem(before, after):
    assert review_facts(tool(before), tool(after)).problems


@pytest.mark.parametrize(("before", "after"), pairs(KEPT))
def test_a_fact_in_other_words_is_kept(before, after):
    assert review_facts(tool(before), tool(after), names=["get_rows"]).problems == ()


def test_a_fact_that_the_schema_states_is_neither_lost_nor_invented():
    limit = {"type": "integer", "maximum": 100, "default": 20}
    order = {"enum": ["asc", "desc"], "default": "asc"}
    full = tool(
        "Lists orders, at most 100.",
        limit=limit | {"description": "Page size (default 20, max 100)"},
        order=order | {"description": "Must be asc or desc. Defaults to asc."},
    )
    bare = tool("Lists orders.", limit=limit, order=order)
    assert review_facts(full, bare).problems == review_facts(bare, full).problems == ()


@pytest.mark.parametrize(
    "properties",
    [
        {"limit": {"maximum": 50}},
        {"limit": {"minimum": 100}},
        {"title": {"maxLength": 100}},
        {"priority": {"maximum": 100}},
    ],
)
def test_another_fact_of_the_schema_does_not_stand_in(properties):
    before, after = tool("Lists at most 100 orders.", **properties), tool("Lists.", **properties)
    assert review_facts(before, after).problems


def test_a_fact_may_move_to_its_parameter_but_not_to_another():
    def with_texts(description, width, height):
        return tool(description, width={"description": width}, height={"description": height})

    before = with_texts("Draws. The width is at most 800 px.", "Width.", "At most 600 px.")
    assert not review_facts(before, with_texts("Draws.", "Max 800 px.", "Max 600 px.")).problems
    assert review_facts(before, with_texts("Draws.", "Max 600 px.", "Max 800 px.")).problems


def test_a_fact_in_the_servers_instructions_is_not_lost():
    rule = "Allows 60 calls per minute."
    assert not review_facts(tool(f"Lists. {rule}"), tool("Lists."), context=rule).problems


def test_the_numbers_of_a_list_are_no_facts():
    before = "Runs a job. There are two ways:\n1. Now.\n2. Later."
    assert not review_facts(tool(before), tool("Runs a job, now or later.")).problems


def test_numbers_in_examples_may_go():
    before = "Lists runs.\n\nUSAGE EXAMPLES:\n- List my last 10 runs\n- Show only failed runs"
    assert not review_facts(tool(before), tool("Lists runs.")).problems
    assert review_facts(tool(f"{before}\n\nIt returns at most 50."), tool("Lists runs.")).problems


def test_new_and_removed_sentences_are_left_for_a_person():
    before = tool("Tracks a parcel. The carrier is detected.")
    review = review_facts(before, tool("Tracks a parcel. It covers sea freight."))
    assert review.problems == ()
    assert len(review.to_check) == 2
    assert "sea freight" in review.to_check[0]
    assert "carrier" in review.to_check[1]
    assert review_facts(before, before).to_check == ()


QUERY = "Can you tell me where the parcel from my grandmother in Lisbon has got to?"


@pytest.mark.parametrize(
    "text",
    [
        QUERY,
        QUERY.upper().replace(" ", "  "),
        "Such as where the parcel from my grandmother in Lisbon is.",
        "Tells where parcels from a grandmother in Lisbon got.",
    ],
)
def test_a_held_out_query_is_found_however_it_is_quoted(text):
    before, after = tool("Tracks."), tool(f"Tracks. {text}")
    assert quoted_queries(before, after, [QUERY, "Cancel my order"]) == [QUERY]
    assert quoted_queries(before, tool("Tracks.", code={"description": text}), [QUERY]) == [QUERY]
    assert quoted_queries(after, after, [QUERY]) == []


def test_known_phrases_that_happen_to_join_up_are_no_quotation():
    before, after = tool("Locates it."), tool("Gives the position of the night train to Lisbon.")
    held_out = ["Please look up the position of the night train to Lisbon for my aunt"]
    training = ["What is the position of the bus?", "Is the night train to Lisbon late?"]
    assert quoted_queries(before, after, held_out) == held_out
    assert quoted_queries(before, after, held_out, training) == []


def test_words_that_the_writer_was_shown_are_no_quotation():
    seen = "Can you tell me where the parcel from my grandmother is?"
    assert quoted_queries(tool("Tracks."), tool(seen), [QUERY]) == [QUERY]
    assert quoted_queries(tool("Tracks."), tool(seen), [QUERY], [seen]) == []
    assert quoted_queries(tool("Tracks."), tool("Says where a parcel has got to."), [QUERY]) == []
