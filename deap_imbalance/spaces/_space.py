"""A mixed, conditional space of parameters, and genomes that are positions in it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from scipy import stats

from ._dimensions import Dimension, dimension
from ._foreign import clonable

# The name of the choice among a list of dicts, which sets no parameter itself.
_BRANCH = ""


class Option:
    """One item of a choice, with parameters that count only while it is chosen.

    Parameters
    ----------
    value : object
        A sampler or another estimator.
    **space
        The values to try for its parameters, written as in a `Space`.

    Examples
    --------
    >>> from imblearn.over_sampling import SMOTE
    >>> space = Space({"sampler": ["passthrough", Option(SMOTE(), k_neighbors=range(1, 5))]})
    >>> space.params([0.9, 0.6])
    {'sampler': SMOTE(), 'sampler__k_neighbors': 3}
    >>> space.params([0.1, 0.6])
    {'sampler': 'passthrough'}
    """

    def __init__(self, value: Any, /, **space: Any) -> None:
        self.value = clonable(value)
        self.space = clonable(space)

    def __repr__(self) -> str:
        parameters = [f"{name}={_describe(values)}" for name, values in self.space.items()]
        return f"Option({', '.join([repr(self.value), *parameters])})"


class Unexpanded:
    """Stands for several options, which depend on the table."""


class Space:
    """Parameters to search, each with one gene: a position from 0 to 1.

    Any list of such positions is a valid genome. A parameter that has the same name
    and values under several options has one gene, which outlives a change of option.

    Parameters
    ----------
    space : dict or list of dict
        From ``step__parameter`` to a list, a range or a SciPy distribution, as in
        scikit-learn's searches. A list may hold `Option` items. A list of dicts is a
        choice among them.
    expand : callable, optional
        Turns an `AnySampler`, wherever it stands, into its options for the table at hand.

    Attributes
    ----------
    dimensions : list
        One for each gene, with ``name``, ``values``, ``ordered`` (whether near positions
        mean near values) and ``size`` (the number of values; None for a distribution).

    Examples
    --------
    >>> from scipy.stats import loguniform
    >>> space = Space([{"kernel": ["linear"]}, {"kernel": ["rbf"], "gamma": loguniform(1, 4)}])
    >>> len(space.dimensions)
    4
    >>> space.params([0.7, 0.5, 0.5, 0.5])
    {'gamma': 2.0, 'kernel': 'rbf'}
    >>> space.key([0.2, 0.5, 0.1, 0.5]) == space.key([0.3, 0.5, 0.9, 0.5])
    True
    """

    def __init__(
        self,
        space: Mapping[str, Any] | Sequence[Mapping[str, Any]],
        expand: Callable[[Any], list[Option]] | None = None,
    ) -> None:
        self.dimensions: list[Dimension] = []
        # For each gene that is a choice among options: the genes that each slot brings.
        self._brings: dict[int, dict[int, list[int]]] = {}
        branches = _branches_of(space)
        if len(branches) == 1:
            self._roots = self._add_all(branches[0], "", expand)
        else:
            options = [Option(None, **branch) for branch in branches]
            self._roots = [self._add(_BRANCH, options, expand)]

    def active(self, genome: Sequence[float]) -> Iterator[int]:
        """Yield the indices of the genes that count, each choice before what it brings.

        A gene is read only after its index is yielded, so a caller may set it meanwhile.
        """
        if len(genome) < len(self.dimensions):
            raise ValueError(
                f"a genome of this space has {len(self.dimensions)} genes, not {len(genome)}"
            )
        waiting = self._roots[::-1]
        while waiting:
            gene = waiting.pop()
            yield gene
            if gene in self._brings:
                slot = self.dimensions[gene].slot(genome[gene])
                waiting += self._brings[gene].get(slot, [])[::-1]

    def params(self, genome: Sequence[float]) -> dict[str, Any]:
        """Return the parameters that a genome stands for. Objects are not copied."""
        params = {}
        for gene in self.active(genome):
            parameter = self.dimensions[gene]
            if parameter.name != _BRANCH:
                value = parameter.value(genome[gene])
                params[parameter.name] = value.value if isinstance(value, Option) else value
        return params

    def key(self, genome: Sequence[float]) -> tuple[float, ...]:
        """Return a tuple that genomes share when they stand for the same parameters."""
        return tuple(self.dimensions[gene].level(genome[gene]) for gene in self.active(genome))

    def __repr__(self) -> str:
        parameters = [f"{d.name!r}: {_describe(d.values)}" for d in self.dimensions]
        return f"Space({', '.join(parameters)})"

    def _add_all(self, space: Mapping[str, Any], prefix: str, expand: Any) -> list[int]:
        # Sorted, so that the order in which a dict was written changes no result.
        return [self._add(prefix + name, space[name], expand) for name in sorted(space)]

    def _add(self, name: str, values: Any, expand: Any) -> int:
        new = dimension(name, _expanded(name, values, expand))
        for gene, known in enumerate(self.dimensions):
            if known.name == name and _same(known.values, new.values):
                return gene
        gene = len(self.dimensions)
        self.dimensions.append(new)
        if isinstance(new.values, list):
            prefix = "" if name == _BRANCH else f"{name}__"
            for slot, item in enumerate(new.values):
                if isinstance(item, Option):
                    brought = self._add_all(item.space, prefix, expand)
                    self._brings.setdefault(gene, {})[slot] = brought
        return gene


def _expanded(name: str, values: Any, expand: Any) -> Any:
    """Return a parameter's values with each `AnySampler` replaced by its options."""
    items = [values] if isinstance(values, Unexpanded) else values
    if not isinstance(items, list | tuple):
        return values
    expanded = []
    for item in items:
        if not isinstance(item, Unexpanded):
            expanded.append(item)
        elif expand is None:
            raise TypeError(f"{item!r} in {name!r} needs a table; use its .options(y).")
        else:
            expanded += expand(item)
    return expanded


def _branches_of(space: Any) -> list[Mapping[str, Any]]:
    """Return a space as a list of dicts, or say what is wrong with its form."""
    branches = list(space) if isinstance(space, list | tuple) else [space]
    if not branches or not all(isinstance(branch, Mapping) for branch in branches):
        raise TypeError(f"The space must be a dict or a list of dicts, not {space!r}.")
    for name in (name for branch in branches for name in branch):
        if not isinstance(name, str) or not name:
            raise TypeError(f"The keys of a space must be parameter names, not {name!r}.")
    return branches


def _describe(values: Any) -> str:
    """Spell out a frozen SciPy distribution, whose own repr is only an address."""
    if not hasattr(values, "kwds"):
        return repr(values)
    arguments = [*map(str, values.args), *(f"{k}={v}" for k, v in sorted(values.kwds.items()))]
    return f"{values.dist.name}({', '.join(arguments)})"


def _same(first: Any, second: Any) -> bool:
    if isinstance(first, list) and isinstance(second, list):
        return len(first) == len(second) and all(map(_same, first, second))
    if type(first) is not type(second):
        return False
    if isinstance(first, str | int | float | range):
        return bool(first == second)
    if hasattr(first, "kwds") and hasattr(stats, first.dist.name):
        return _describe(first) == _describe(second)
    return first is second
