"""What methods share: estimators, toolboxes, fitted models, calibration and fronts by size."""

from ._calibration import CalibratedModel, Calibration, fit_sigmoid, target_classes
from ._estimator import EvolvingClassifier, EvolvingEstimator
from ._fitted import FittedModel, TableClassifier, copy_input_attributes
from ._generic import ToolboxClassifier, check_option, made_by
from ._held_out import HeldOutEvaluator, ensure_held_out, held_out_codes
from ._individuals import Container, individual_maker
from ._learners import (
    LearnerTrainer,
    as_learner,
    class_probabilities,
    own_learner,
    seeded,
    squashed,
)
from ._operating import OperatingPointMixin
from ._relevance import by_relevance, explained_variance, split_counts
from ._saving import as_json, holding, plain_parameters, set_known_parameters
from ._sized import (
    OBJECTIVES,
    WEIGHTS,
    SizedClassifier,
    add_models,
    at_most,
    select_by_size,
    sized_toolbox,
)
from ._thresholds import Threshold, check_threshold, class_weights, least_evidence
from ._toolbox import data_inputs, draw_of_each_class, new_toolbox
from ._trees import check_trees, grow, vote
from ._voting import MajorityVote, Outputs, ties_to_rarest
