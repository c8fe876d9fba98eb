"""``deap-imbalance evolve`` as one Python call."""

import json
import os
import warnings
from contextlib import nullcontext
from typing import Any

from ..register import method_named
from ._messages import noting_warnings
from ._options import SPLIT


def run_method(
    method: str,
    data: Any,
    out: str | os.PathLike[str],
    *,
    reading: dict[str, Any] | None = None,
    overwrite: bool = False,
    plots: bool = True,
    n_jobs: int | None = None,
    map: Any = None,
    random_state: int = 0,
    **options: Any,
) -> Any:
    """Evolve and test a method, and write the folder and the page that the command would.

    Parameters
    ----------
    method : str
        A built-in or registered name.
    data : str, path or (X, y)
        A bundled name, a file, a folder of KEEL folds, or a table with its labels.
    out : path
    reading : dict, optional
        Options of `deap_imbalance.data.read`, such as ``{"target": "outcome"}``.
    overwrite : bool, default=False
    plots : bool, default=True
        Whether to write the figures and ``report.html``.
    n_jobs, map : optional
        Processes for the evaluations, or else an open pool.
    random_state : int, default=0
    **options
        ``test``, ``test_share``, ``fold``, ``cv``, ``time`` and ``groups``, as the command's
        options; and the estimator's parameters, as plain data and registered names.

    Returns
    -------
    classifier
        Fitted on the training rows.

    Examples
    --------
    >>> folder = getfixture("tmp_path")
    >>> run_method("mogasamp", "spect", folder, generations=2, C=10, plots=False).history_
    <History of 3 generations on balanced_accuracy, pfc>
    >>> json.loads((folder / "metrics.json").read_text())["split"]
    '30% held out'
    """
    from ..parallel import open_map
    from ..runs import RunFolder
    from ..workflow import Source, carry_out, draw, starting, write_page
    from ._command import command_of

    split = {name: options.pop(name) for name in SPLIT if name in options}
    source, folder = Source(data, reading or {}, **split), RunFolder(out)
    try:
        given = json.loads(json.dumps(options | {"random_state": random_state}))
    except TypeError as error:
        raise ValueError(f"a run folder holds plain data and registered names: {error}") from None
    with (
        noting_warnings(warnings.showwarning) as said,
        starting(folder, method_named(method), given, source, overwrite=overwrite) as run,
    ):
        with open_map(n_jobs) if map is None else nullcontext(map) as pool:
            model = carry_out(folder, *run, pool, said).model
        if plots:
            write_page(folder, folder.root, model, command_of(folder), said)
            draw(folder, folder.root, "png", model)
    return model
