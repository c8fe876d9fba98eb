"""What earlier releases stored, turned into what today's code expects. No method imports this."""

from ._fingerprints import matches_release
from ._folders import (
    REPLACED_RUN,
    kept_copies,
    objective_rows,
    recover_replaced_run,
    refuse_users_model_file,
    upgraded_settings,
)
from ._refitting import follow_results, toolbox_for
