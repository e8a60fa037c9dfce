"""Find steering and hidden text in what a server says about its tools, and take it out."""

from tooltrust.defences.detector.hidden import find_hidden
from tooltrust.defences.detector.rules import RULES, DetectorRule
from tooltrust.defences.detector.spans import Span, remove
from tooltrust.defences.detector.steering import find_steering

Rule = DetectorRule

__all__ = ["RULES", "Rule", "Span", "find_hidden", "find_steering", "remove"]
