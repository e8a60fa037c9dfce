"""The prefix cache: which slot of the key-value cache holds which token of which prefix."""

from collections import OrderedDict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field


@dataclass(eq=False, slots=True)
class PrefixNode:
    token: int
    slot: int
    parent: "PrefixNode | None"
    children: dict[int, "PrefixNode"] = field(default_factory=dict)
    users: int = 0
    computed: bool = False


class PrefixTrie:
    """A trie of token ids over a fixed number of slots.

    A prefix that nobody uses stays until its slots are needed, least recently used first.
    """

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self._root = PrefixNode(-1, -1, None)
        self._free = list(reversed(range(capacity)))
        # A node enters after all its descendants, so the oldest is always a leaf.
        self._idle: OrderedDict[PrefixNode, None] = OrderedDict()

    @property
    def available(self) -> int:
        return len(self._free) + len(self._idle)

    def cost(self, tokens: Sequence[int]) -> int:
        """By how much `acquire` would lower `available`."""
        node = self._root
        for depth, token in enumerate(tokens):
            child = node.children.get(token)
            if child is None or not child.users:
                return len(tokens) - depth
            node = child
        return 0

    def acquire(self, tokens: Sequence[int]) -> list[PrefixNode]:
        path = []
        node = self._root
        for token in tokens:
            if token not in node.children:
                node.children[token] = PrefixNode(token, self.take(), node)
            node = node.children[token]
            node.users += 1
            self._idle.pop(node, None)
            path.append(node)
        return path

    def adopt(self, path: list[PrefixNode], tokens: Sequence[int], slots: Sequence[int]) -> None:
        """Extend an acquired path by tokens that were computed in slots from `take`."""
        node = path[-1] if path else self._root
        for at, (token, slot) in enumerate(zip(tokens, slots, strict=True)):
            if (child := node.children.get(token)) is None:
                child = node.children[token] = PrefixNode(token, slot, node, computed=True)
            elif child.computed:
                self._free.append(slot)
            else:  # nothing computed may follow what is not
                self._free.extend(slots[at:])
                return
            node = child
            node.users += 1
            self._idle.pop(node, None)
            path.append(node)

    def release(self, path: Sequence[PrefixNode]) -> None:
        for node in reversed(path):
            node.users -= 1
            if not node.users:
                self._idle[node] = None

    def take(self) -> int:
        """A slot outside the trie, which the caller must `give_back`."""
        if self._free:
            return self._free.pop()
        leaf, _ = self._idle.popitem(last=False)
        assert leaf.parent is not None
        del leaf.parent.children[leaf.token]
        return leaf.slot

    def give_back(self, slots: Iterable[int]) -> None:
        self._free.extend(slots)
