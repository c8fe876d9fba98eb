"""Whether a run is still the one that a checkpoint was saved from."""

from typing import Any

from deap.base import Toolbox

from ..fingerprints import BREEDING, Reader, as_operator, changed_names, toolbox_parts
from ..migrations import matches_release

HELD_OUT = "held-out rows"
# Of these aliases, only the user's own code counts.
_FURTHER = "clone", "encode", "decode", "held_out", "combine"


class Identity:
    """The fingerprints of everything that a run's result depends on."""

    def __init__(self, toolbox: Toolbox, settings: dict[str, Any], read: Reader) -> None:
        self._parts = toolbox_parts(toolbox) | settings
        further = {name: as_operator(getattr(toolbox, name, None)) for name in _FURTHER}
        found = {name: read(part) for name, part in (further | self._parts).items()}
        self.digests = {name: found[name].digest for name in self._parts}
        self.reads = {name: each.reads for name, each in found.items() if each.reads}

    def differences(self, saved: dict[str, Any], *, read_only: bool) -> list[str]:
        """Name what differs from a checkpoint's state, and matters.

        A run that is only read breeds nothing, and one that goes on combines afresh.
        """
        digests, reads = saved["fingerprints"], saved.get("reads", {})
        if HELD_OUT in digests:  # A run may go on without them, but not with others.
            self.digests.setdefault(HELD_OUT, digests[HELD_OUT])
        ignored = BREEDING if read_only else ("combine",)
        changed = []
        for name in digests | reads:
            if name in ignored:
                continue
            if name in digests and digests[name] != self.digests.get(name):
                is_old = "reads" not in saved
                if not (is_old and matches_release(name, digests[name], self._parts.get(name))):
                    changed.append(name)
            elif names := changed_names(reads.get(name, {}), self.reads.get(name, {})):
                changed.append(f"{name} (in {', '.join(names)})")
        return changed
