"""A mistake in a plug-in gets one line, which names its cause."""

import pytest

PLUGIN = """\
    import numpy as np
    from deap_imbalance import register, toolboxes
    @register.method("mine")
    def mine(X, y):
        toolbox = toolboxes.balanced_samples(X, y)
        toolbox.register({})
        return toolbox
    register.variant("forgetful")(lambda toolbox: None)
"""
EVOLVE = "evolve spect --plugin mine.py --method mine --population 4 --mutation-rate 1 --quiet"
MISSHAPEN = "np.ones(2) @ np.ones(3)"


@pytest.mark.parametrize(
    ("operator", "options", "message"),
    [
        (f"'mutate', lambda one: {MISSHAPEN}", "", "; in mine.py, line 6\n"),
        ("'mutate', lambda one: one", "", "mutate must return a tuple of 1 individual"),
        ("'mutate', lambda one: None", "", "mutate must return a tuple of 1 individual"),
        ("'mate', lambda one, other: one", "", "mate must return a tuple of 2 individual"),
        ("'evaluate', lambda one: 0.5", "", "evaluate must return a tuple of 2 number"),
        ("'evaluate', lambda one: (0.5,)", "", "evaluate must return a tuple of 2 number"),
        ("'unused', print", "--variant forgetful", "a variant must return a toolbox, not None"),
        ("'mate', :", "", "invalid syntax (mine.py, line 6)\n"),
    ],
)
def test_the_command_names_the_cause(command, write, operator, options, message):
    write("mine.py", PLUGIN.format(operator))
    assert message in command(f"{EVOLVE} --out run {options}", status=1)


def test_an_error_of_ours_blames_no_line_of_the_users(command, write):
    write("mine.py", PLUGIN.format("'unused', print"))
    assert ", line " not in command(f"{EVOLVE} --out run --set nothing=1", status=1)
