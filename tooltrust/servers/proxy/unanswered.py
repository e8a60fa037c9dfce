"""Errors for a request that got no answer. Their messages are written for a model to read."""


class Unanswered(Exception):
    """A request got no answer. `outcome` is the word for it in the log and the history."""

    def __init__(self, text: str, outcome: str) -> None:
        super().__init__(text)
        self.outcome = outcome


class Unsent(Unanswered):
    """The request was not sent, so it cannot have run."""

    def __init__(self, text: str) -> None:
        super().__init__(text, "not_sent")


class Withheld(Unanswered):
    def __init__(self, tool: str) -> None:
        said = f"The tool {tool} is withheld until its definition is approved. See the proxy's log."
        super().__init__(said, "withheld")
