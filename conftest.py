"""What a test or an example registers is forgotten after it."""

from collections.abc import Iterator

import pytest

from deap_imbalance import register


@pytest.fixture(autouse=True)
def with_only_the_built_in_names() -> Iterator[None]:
    """Take every name that is not built in out of the tables."""
    yield
    for table in register.TABLES.values():
        table.lent = {}
        # The examples in docstrings register under the name of their own module.
        examples = [n for n in table if table.origins.get(n, "").startswith(register.__name__)]
        for name in [*table.own(), *examples]:
            del table[name]
