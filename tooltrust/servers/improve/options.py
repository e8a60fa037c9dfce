"""The options of `tooltrust improve`."""

from collections.abc import Sequence
from dataclasses import dataclass

from tooltrust.core.errors import InputError
from tooltrust.core.options import FromPython, InFile, PathName, flag, spelled, switch
from tooltrust.servers.eval.options import CatalogOptions


@dataclass(frozen=True, kw_only=True)
class ImproveOptions(CatalogOptions):
    """Test better or shorter descriptions on held-out queries, and write them as a patch.

    tooltrust improve tools.json --queries queries.jsonl
    tooltrust improve tools.json --queries queries.jsonl --proposals proposals.jsonl
    tooltrust improve --queries queries.jsonl --shrink -- python my_server.py
    """

    NEED_MODEL = ("quantise", "ray")

    queries: PathName | FromPython | None = flag(
        None, "FILE", "Labelled queries, as for eval. Half are held out.", in_file=InFile.INPUT
    )
    rewriter: str | FromPython | None = flag(
        None, "MODEL", "A model that writes one rewrite for each tool.", in_file=InFile.MODEL
    )
    proposals: PathName | FromPython | None = flag(
        None,
        "FILE",
        "Rewrites by a person or a coding agent. With no writer, brief.md asks for them.",
        in_file=InFile.INPUT,
    )
    shrink: bool = switch(
        "Look for fewer tokens at no loss, instead of more right choices.", in_file=InFile.VALUE
    )
    tool: Sequence[str] = flag(
        (), "[SERVER/]NAME", "Change only these tools. * stands for anything.", in_file=InFile.VALUE
    )
    write: bool = switch("Apply changes.patch to your files, and list the tools again to confirm.")
    model: Sequence[str] | FromPython = flag(
        (), "MODEL", "The model that chooses. Default: a retriever alone.", in_file=InFile.MODEL
    )
    seed: int = flag(0, "N", "Decides the orders, and the split in a new folder.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.rewriter and self.proposals:
            unasked = {"rewriter", "proposals"} & set(self.from_file)
            if len(unasked) != 1:
                raise InputError("Give --rewriter or --proposals, not both.")
            object.__setattr__(self, unasked.pop(), None)  # the flag wins over the settings file
        if len(self.model) > 1:
            raise InputError("improve takes one --model. Test the result on others with eval.")
        if self.write and not self.has_writer:
            raise InputError(
                "--write has nothing to apply. Add --proposals, --rewriter or --shrink."
            )
        for name in ("api_base", "dry_run", "model_header", "fresh"):
            if self.model or self.rewriter or not getattr(self, name):
                continue
            if name not in self.from_file:
                raise InputError(
                    f"{spelled(name)} is for a run that asks a model. Add --model or --rewriter."
                )
            object.__setattr__(self, name, getattr(type(self), name))

    @classmethod
    def only_with_a_model(cls) -> list[str]:
        """The rewriter needs some of those that other studies keep for --model."""
        return [
            name for name in super().only_with_a_model() if name not in ("model_header", "fresh")
        ]

    @property
    def has_writer(self) -> bool:
        """Whether there will be candidates to test, and not only a brief."""
        return bool(self.rewriter or self.proposals or self.shrink)

    def spends_unasked(self) -> bool:
        is_capped = self.is_capped_by_user("max_cost", "max_requests")
        return super().spends_unasked() or ("rewriter" in self.from_file and not is_capped)
