"""The public import path of the generated tasks and their tools."""

from tooltrust.when_to_call.environments import *  # noqa: F403
from tooltrust.when_to_call.environments import __all__ as __all__
