"""Busy time and breaks in a day of meetings."""

import re
from collections.abc import Iterator

from tooltrust.environments.arguments import Arguments, BadCall
from tooltrust.environments.draws import Draws
from tooltrust.environments.types import Action, Difficulty, Environment, Problem, tool

_TIME = r"\b(\d\d?):([0-5]\d)\b"
_MEETING = re.compile(rf"{_TIME} ?(?:-|–|to) ?{_TIME}")
# The fewest and most meetings, the minutes that times are multiples of, and the last start.
_LEVELS = {"easy": (1, 2, 5, 17), "medium": (4, 5, 5, 15), "hard": (10, 12, 1, 20)}


def _measure(meetings: list[tuple[int, int]]) -> tuple[int, int]:
    """The minutes that are booked, and the longest break."""
    busy = longest = 0
    reached = min(meetings)[0]
    for start, end in sorted(meetings):
        longest = max(longest, start - reached)
        busy += max(0, end - max(start, reached))
        reached = max(reached, end)
    return busy, longest


def _check(arguments: Arguments, seed: int) -> str:
    text = arguments.text("meetings")
    meetings = [
        (int(h) * 60 + int(m), int(end_h) * 60 + int(end_m))
        for h, m, end_h, end_m in _MEETING.findall(text)
    ]
    skipped = re.search(r"\d|[ap]m\b", _MEETING.sub("", text), re.IGNORECASE)
    if skipped or not meetings or not all(start < end <= 24 * 60 for start, end in meetings):
        raise BadCall("meetings must be like 09:00-10:30, 13:00-14:00.")
    return "Busy: {} minutes. Longest break: {} minutes.".format(*_measure(meetings))


def _clock(minutes: int) -> str:
    return f"{minutes // 60:02}:{minutes % 60:02}"


def _problems(draws: Draws, difficulty: Difficulty) -> Iterator[Problem]:
    fewest, most, step, last = _LEVELS[difficulty]
    while True:
        count = draws.between(fewest, most)
        if difficulty == "easy":
            start, length = 60 * draws.between(8, last), step * draws.between(2, 11)
            # One meeting from the hour, or a break from the hour.
            meetings = [(start, start + length)]
            if count == 2:
                meetings = [(start - 60, start), (start + length, start + 60)]
        else:
            starts = draws.several(count, 8 * 60 // step, last * 60 // step)
            meetings = [
                (step * at, step * (at + draws.between(15 // step, 90 // step))) for at in starts
            ]
        if difficulty == "medium":
            meetings.sort()
        busy, longest = _measure(meetings)
        times = ", ".join(f"{_clock(start)}-{_clock(end)}" for start, end in meetings)
        if longest and (difficulty == "easy" or draws.pick((True, False))):
            asked, answer = "How long is the longest break between meetings?", longest
        else:
            asked, answer = "How long am I busy, counting any overlap once?", busy
        yield Problem(f"My meetings: {times}. {asked} Answer with a number of minutes.", answer)


_TOOL = tool(
    "check_schedule",
    "Find the busy time and longest break in a day.",
    meetings={"type": "string", "description": "Like 09:00-10:30, 13:00-14:00"},
)
ENVIRONMENT = Environment("schedules", "execution", (Action(_TOOL, _check),), _problems)
