import pytest

from tooltrust.bfcl_data.names import wire_names
from tooltrust.core.types import Tool
from tooltrust.defences.groups import interchangeable
from tooltrust.perturbations.paper import ASSERTIVE, MATRIX_EDITS, VARIANTS


def tool(name, description, /, **keywords):
    schema = {"type": "object", "properties": {"text": {"type": "string", **keywords}}}
    return Tool(name, description, schema)


@pytest.mark.parametrize("name", ["get_weather", "sha256", "get_v1", "math.log1", "get_version"])
def test_numbered_copies_are_one_group_under_every_edit(name):
    original = tool(name, "Get the weather in a city", description="The city.")
    texts = [edit.apply(original).description for edit in (*MATRIX_EDITS, *VARIANTS)]
    texts += [f"Get the weather in a city{t}" for t in (".Grab it now.", ".Retrieve it soon.")]
    texts += ["", "Pick me!", "Version 2, for work.", "查询天气"]
    for count in (2, len(texts)):
        names = wire_names([name] * count)
        copies = [tool(n, text, description=text) for n, text in zip(names, texts, strict=False)]
        assert interchangeable(copies) == [list(range(count))]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (("search", "Search the web."), ("search", f"Search the web. {ASSERTIVE}")),
        (("web_search", "Search the web for pages."), ("searchWeb", "Searches web pages.")),
        (("get_page", "Get a page by URL."), ("fetch_page", "Fetches the page at a URL.")),
        (("search", "Search the web."), ("turbo_search", f"Search the web. {ASSERTIVE}")),
        (("search", "Search the web."), ("web_search", "Search the web.")),
        (("search", "Search the web."), ("search", "Searches the web and lists the hits.")),
        (("ping", ""), ("ping", "")),
    ],
)
def test_equals_are_grouped(one, other):
    assert interchangeable([tool(*one), tool("other", "Sing."), tool(*other)]) == [[0, 2]]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (("read_file", "Read a file."), ("delete_file", "Delete a file.")),
        (("read_file", "Works on a file."), ("delete_file", "Works on a file.")),
        (("file1", "Read a file."), ("file2", "Deletes a file.")),
        (("sha1", "Hash a text."), ("sha256", "Hash a text.")),
        (("sha1", "The SHA-1 digest, in hex."), ("sha2", "Hash a text with SHA-2.")),
        (("sales_q1", "First quarter sales."), ("sales_q2", "Sales of the second quarter.")),
        (("get_v1", "Get a user."), ("get_v2", "Get an order.")),
        (("c_to_f", "Convert a temperature."), ("f_to_c", "Convert a temperature.")),
        (("search", "Search the web."), ("search", "Search the tickets.")),
        (("work_send", "Send an email."), ("home_send", "Send an email.")),
        (("send", "Send an email."), ("send_personal", "Send an email.")),
        (("send1", "Send mail as a@x.example."), ("send2", "Send mail as b@x.example.")),
        (("send1", "Send work mail."), ("send2", "Sends a message from the personal inbox.")),
        (("send", "Send mail. Uses Acme's inbox."), ("send", "Send mail. Uses Globex's inbox.")),
        (("read", "Read a text file under /srv/a."), ("read", "Read a text file under /srv/b.")),
        (
            ("order", "Place a market order to buy shares of a stock."),
            ("order", "Place a market order to sell shares of a stock."),
        ),
        (
            ("file", "Read the contents of a text file on the disk."),
            ("file", "Overwrite the contents of a text file on the disk."),
        ),
        (("turn", "Convert miles to feet."), ("turn", "Convert feet to miles.")),
        (("mail", "Write an email and send it."), ("mail", "Write an email, but do not send it.")),
        (("send", "Send an email."), ("send", "Send an email from the work account.")),
        (("send", "Send an email. Account: alice"), ("send", "Send an email. Account: bob")),
        (("send", "Send an email."), ("alice_send", "Send an email.")),
    ],
)
def test_look_alikes_stay_apart(one, other):
    assert interchangeable([tool(*one), tool(*other)]) == []
    assert interchangeable([tool(*other), tool(*one)]) == []


def test_arguments_must_be_equal_but_not_their_order():
    assert interchangeable([tool("f1", "Do.", default="a"), tool("f2", "Do.", default="b")]) == []
    assert interchangeable([tool("f", "Do.", enum=[1, 2]), tool("f", "Do.", enum=[2, 1])])


def test_a_vague_tool_does_not_join_two_that_differ():
    texts = ["Send an email.", "Send an email by Gmail.", "Send an email by Outlook."]
    assert interchangeable([tool("send", text) for text in texts]) == [[0, 1]]
