"""The flags of a study in which a search, a model or both choose a tool."""

from dataclasses import dataclass
from typing import Literal

from tooltrust.core.errors import InputError
from tooltrust.core.options import InFile, RunOptions, flag

EMBEDDING_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
TOP = 5


@dataclass(frozen=True, kw_only=True)
class ChooserOptions(RunOptions):
    """What `Chooser.of` needs. It takes the place of `RunOptions` among a study's bases."""

    retriever: Literal["bm25", "embeddings", "hybrid"] | None = flag(
        None,
        "",
        "Search for tools. All but bm25 need the embeddings extra. Default: bm25, or no search"
        " with --model.",
    )
    top: int | None = flag(None, "K", f"How many tools a search shows. Default: {TOP}.", least=1)
    embedding_model: str = flag(
        EMBEDDING_MODEL, "HUB_ID|FOLDER", "For embeddings and hybrid.", in_file=InFile.VALUE
    )
    orders: int = flag(2, "N", "In how many orders each query is asked.", least=1, most=12)
    skip_unknown: bool = flag(
        False,
        "",
        "Leave out the queries that name a tool which is not in the catalogue.",
        in_file=InFile.VALUE,
    )
    seed: int = flag(0, "N", "Decides the orders.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.embedding_model != EMBEDDING_MODEL and self.search in (None, "bm25"):
            raise InputError("--embedding-model is for --retriever embeddings or hybrid. Add one.")

    @property
    def search(self) -> str | None:
        """The name of the retriever that these options use, if any."""
        return self.retriever or ("bm25" if self.top or not self.model else None)
