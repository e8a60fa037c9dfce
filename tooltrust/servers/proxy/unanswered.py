"""The ways in which a request gets no answer. Their texts are fit for a model to read."""


class Unanswered(Exception):
    """`outcome` is the call's, in the words of the log and the history."""

    def __init__(self, text: str, outcome: str) -> None:
        super().__init__(text)
        self.outcome = outcome


class Unsent(Unanswered):
    """It cannot have run."""

    def __init__(self, text: str) -> None:
        super().__init__(text, "not_sent")


class Withheld(Unanswered):
    def __init__(self, tool: str) -> None:
        said = f"The tool {tool} is withheld until its definition is approved. See the proxy's log."
        super().__init__(said, "withheld")
