"""The options of `tooltrust necessity`."""

from collections.abc import Sequence
from dataclasses import dataclass

from tooltrust.core.options import BfclOptions, EditOptions, InFile, RunOptions, flag, switch


@dataclass(frozen=True, kw_only=True)
class NecessityOptions(BfclOptions, EditOptions, RunOptions):
    """Measure whether a model calls a tool only when it needs one.

    tooltrust necessity --limit 54 --dry-run
    tooltrust necessity --model openai/NAME --baselines sparingly --max-cost 5
    """

    limit: int | None = flag(
        None,
        "N",
        "Use N test tasks, spread over environments and difficulties. Default: all 2,700.",
        least=1,
    )
    train_limit: int | None = flag(
        None,
        "N",
        "For a local model: fit the probe on N tasks; 0 gives the baselines alone. Default: 2 for"
        " every 5 test tasks.",
    )
    seed: int = flag(0, "S", "The random seed for the tasks.")
    environments: Sequence[str] = flag(
        (),
        "A,B",
        "The kinds of task, such as calculator,dates. Default: all 18.",
        in_file=InFile.VALUE,
    )
    baselines: Sequence[str] = flag(
        (),
        "A,B",
        "The prompts to test: force, default, necessary, sparingly and no-tool, each also as"
        " reason-MODE. default and no-tool always run. Default: all ten.",
        in_file=InFile.VALUE,
    )
    prefill: Sequence[str] = flag(
        (),
        "A,B",
        "For a local model, how the probe steers a reply: soft, hard, or none. Use soft where a"
        " call cannot be forced. Default: soft,hard.",
        in_file=InFile.VALUE,
    )
    edits: Sequence[str] = flag(
        (), "A,B", "Count the unnecessary calls that these edits cause.", in_file=InFile.VALUE
    )
    irrelevance: int = flag(0, "N", "Add N of BFCL's 240 cases in which no call is right.")
    max_tokens: int | None = flag(
        None,
        "N",
        "The longest reply; raise it for a model that reasons. Default: 192 if every model is"
        " local, else 1024.",
        least=1,
    )
    no_reminder: bool = switch(
        "Do not ask again when a reply has no boxed answer.", in_file=InFile.VALUE
    )
    least_class: int = flag(
        20, "N", "Fit a probe only with at least N training tasks of each label.", least=2
    )
