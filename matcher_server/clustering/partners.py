"""The decisions that stand, as a graph: which records they make one partner, and which they keep apart."""

from collections import deque
from collections.abc import Callable, Hashable, Mapping, Set
from itertools import pairwise
from typing import Generic, TypeVar

Node = TypeVar("Node", bound=Hashable)

_LARGE = 16
"""A partner with more records is remembered, since a walk through it each time would cost the square."""


class Partners(Generic[Node]):
    """Some decisions that are kept elsewhere, with changes laid over them.

    `fetch` gives the records that one was decided against, each with whether it is the same.
    """

    def __init__(self, fetch: Callable[[Node], Mapping[Node, bool]]) -> None:
        self._fetch = fetch
        self._changed: dict[Node, dict[Node, bool]] = {}
        self._large: dict[Node, set[Node]] = {}

    def decided(self, node: Node) -> Mapping[Node, bool]:
        return self._changed[node] if node in self._changed else self._fetch(node)

    def members(self, node: Node) -> Set[Node]:
        """The records that are one partner with this one, itself included."""
        if node in self._large:
            return self._large[node]
        found = self._walk(node).keys()
        if len(found) > _LARGE:
            self._remember(found, set(found))
        return found

    def put(self, left: Node, right: Node, same: bool | None) -> None:
        """None takes the pair's decision back."""
        if same:
            self._join(left, right)
        elif self.decided(left).get(right):
            for member in self._large.get(left, ()):
                del self._large[member]
        for one, other in ((left, right), (right, left)):
            if one not in self._changed:
                self._changed[one] = dict(self._fetch(one))
            if same is None:
                self._changed[one].pop(other, None)
            else:
                self._changed[one][other] = same

    def joining(self, left: Node, right: Node) -> list[tuple[Node, Node]]:
        """The fewest decided pairs that make the two one partner; none if they are not."""
        if right not in self.members(left):
            return []
        came_from, path = self._walk(right), [left]
        while path[-1] != right:
            path.append(came_from[path[-1]])
        return list(pairwise(path))

    def parting(self, left: Node, right: Node) -> list[tuple[Node, Node]]:
        """Decided pairs that make the two different partners; none if they are not."""
        if len(own := self.members(left)) > len(others := self.members(right)):
            left, right, own, others = right, left, others, own
        for member in own:
            for other, same in self.decided(member).items():
                if not same and other in others:
                    return [*self.joining(left, member), (member, other), *self.joining(other, right)]
        return []

    def _walk(self, start: Node) -> dict[Node, Node]:
        """Each member of the partner, with its neighbour on the shortest way to the start."""
        came_from, waiting = {start: start}, deque([start])
        while waiting:
            node = waiting.popleft()
            for other, same in self.decided(node).items():
                if same and other not in came_from:
                    came_from[other] = node
                    waiting.append(other)
        return came_from

    def _join(self, left: Node, right: Node) -> None:
        smaller, larger = sorted((left, right), key=lambda node: len(self.members(node)))
        if (members := self._large.get(larger)) and smaller not in members:
            joined = self.members(smaller)
            members.update(joined)
            self._remember(joined, members)

    def _remember(self, nodes: Set[Node], partner: set[Node]) -> None:
        self._large.update((node, partner) for node in nodes)
