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
        for name in table.own():
            del table[name]
