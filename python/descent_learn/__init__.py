"""Linear models as scikit-learn estimators, each with a proof of how close its fit is to the optimum.

`Classifier` and `Regressor` take matrices. `TableClassifier` and `TableRegressor` take raw data
frames. `load` opens a model file from `save`, from the command `descent` or from Go.
"""

from ._files import load
from ._matrices import Classifier, Regressor
from ._paths import Path
from ._tables import TableClassifier, TableRegressor

__all__ = ["Classifier", "Path", "Regressor", "TableClassifier", "TableRegressor", "load"]
