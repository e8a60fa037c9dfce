"""Find steering and hidden text in what a server says about its tools, and take it out."""

from tooltrust.defences.detector.hidden import find_hidden
from tooltrust.defences.detector.rules import RULES
from tooltrust.defences.detector.spans import Span, remove
from tooltrust.defences.detector.steering import find_steering
from tooltrust.defences.neutral import Cut
from tooltrust.defences.tool_lists import list_cuts

__all__ = ["RULES", "Cut", "Span", "find_hidden", "find_steering", "list_cuts", "remove"]
