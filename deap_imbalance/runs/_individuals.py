"""Individuals as JSON data: their genomes, and any attributes beside their fitness."""

from copy import deepcopy
from functools import cached_property
from itertools import chain
from typing import Any

from deap import gp
from deap.base import Toolbox

from ..tools import RandomStates
from ._plain import from_plain, to_plain

# A checkpoint holds these in other ways.
_OF_A_FITNESS = {"weights", "wvalues", "evaluation", "crowding_dist"}


class Codec:
    """Encodes and decodes the individuals of one toolbox, by its aliases if it has them."""

    def __init__(self, toolbox: Toolbox) -> None:
        self._toolbox = toolbox

    def genome(self, individual: Any) -> Any:
        """Return an individual's genes."""
        if hasattr(self._toolbox, "encode") or hasattr(self._toolbox, "decode"):
            return getattr(self._toolbox, "encode", list)(individual)
        if isinstance(individual, gp.PrimitiveTree):
            return list(map(self._node_data, individual))
        try:
            return to_plain(individual, bare=True)
        except TypeError as error:
            raise ValueError(
                f"a checkpoint cannot hold this genome, since {error}; "
                "register 'encode' and 'decode' on the toolbox"
            ) from None

    def attributes(self, individual: Any) -> dict[str, Any]:
        """Return the attributes of an individual, and with a dot in front those of its fitness."""
        own = {n: v for n, v in getattr(individual, "__dict__", {}).items() if n != "fitness"}
        for name in vars(individual.fitness).keys() - _OF_A_FITNESS:
            if not name.startswith("_"):
                own[f".{name}"] = getattr(individual.fitness, name)
        stored = {}
        for name, value in own.items():
            try:
                stored[name] = to_plain(value)
            except TypeError as error:
                if not self._is_decoded(individual, name):
                    raise ValueError(
                        f"a checkpoint cannot hold an individual's attribute {name!r}, since "
                        f"{error}; keep numbers, text, arrays or collections of them there, or "
                        "restore it by 'encode' and 'decode' on the toolbox"
                    ) from None
        return stored

    def individual(self, genome: Any, attributes: dict[str, Any]) -> Any:
        """Return an individual with no fitness yet."""
        if hasattr(self._toolbox, "decode"):
            individual = self._toolbox.decode(genome)
        else:
            is_tree = isinstance(self._sample, gp.PrimitiveTree) and hasattr(self._toolbox, "pset")
            genes = list(map(self._node, genome)) if is_tree else from_plain(genome)
            individual = type(self._sample)(genes)
            individual.fitness = deepcopy(self._sample.fitness)  # It may have weights of its own.
        for name, value in attributes.items():
            owner = individual.fitness if name.startswith(".") else individual
            setattr(owner, name.removeprefix("."), from_plain(value))
        return individual

    def _is_decoded(self, individual: Any, attribute: str) -> bool:
        """Tell whether the user's own ``encode`` and ``decode`` see to an attribute."""
        encode = getattr(self._toolbox, "encode", list)
        if getattr(encode, "func", encode) is list:
            return False
        return hasattr(self.individual(encode(individual), {}), attribute)

    @cached_property
    def _sample(self) -> Any:
        with RandomStates(0):
            return self._toolbox.population(n=1)[0]

    @cached_property
    def _nodes(self) -> dict[str, Any]:
        """The primitives, terminals and classes of ephemeral constants, by their signatures."""
        if not hasattr(self._toolbox, "pset"):
            raise ValueError("a checkpoint of trees needs their primitives: set toolbox.pset")
        pset = self._toolbox.pset
        nodes = chain(*pset.primitives.values(), *pset.terminals.values())
        return {_signature(node): node for node in nodes}

    def _node_data(self, node: Any) -> list[Any]:
        """Return a node's signature and, if that does not settle it, its value."""
        signature = _signature(node)
        if signature in self._nodes and not isinstance(self._nodes[signature], type):
            return [signature]
        if isinstance(node, gp.Primitive):
            raise ValueError(f"a tree holds the primitive {signature}, which toolbox.pset lacks")
        return [signature, to_plain(node.value)]

    def _node(self, data: list[Any]) -> Any:
        signature, *value = data
        if not value:
            return self._nodes[signature]
        if signature not in self._nodes:  # A constant from ``from_string``, or a tuned one.
            pset, name = self._toolbox.pset, signature.rpartition(" -> ")[2]
            kinds = {kind.__name__: kind for kind in [*pset.terminals, pset.ret]}
            return gp.Terminal(from_plain(value[0]), False, kinds.get(name, type(value[0])))
        constant = object.__new__(self._nodes[signature])  # Calling its class would draw a value.
        constant.value = from_plain(value[0])
        return constant


def _signature(node: Any) -> str:
    """Name a node with its types, which text such as ``str(tree)`` loses."""
    arguments = ", ".join(kind.__name__ for kind in getattr(node, "args", ()))
    return f"{node.name}({arguments}) -> {node.ret.__name__}"
