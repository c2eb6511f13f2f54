"""What the classifiers share: their classes, thresholds and probabilities."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import scipy.sparse
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit, log_expit, log_softmax, softmax
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils.metaestimators import available_if

from ._base import Linear, check_weights
from ._label_sets import ABSENT_SCORE, in_form
from ._labels import find_classes, may_sort_otherwise, names_of
from ._parameters import ClassParameters
from ._request import Reply, Request
from ._spellings import spelled
from ._types import Column, Features, Floats, Matrix


def has_probabilities(classifier: "LinearClassifier") -> bool:
    if classifier.__sklearn_is_fitted__():
        return bool(classifier._description["has_probabilities"])
    return spelled("loss", classifier.loss) == "logistic" and classifier.kernel is None or classifier.calibrate


class LinearClassifier(ClassifierMixin, Linear, ClassParameters):
    classes_: NDArray[Any]

    def _request(self, action: str, classes: NDArray[Any] | None, are_sets: bool) -> Request:
        assert classes is not None
        flags, weights = [*self._flags(action), "--task=classify"], None
        one_sided = (self.threshold, self.increasing, self.decreasing, self.nonnegative or None, getattr(self, "offset", None), getattr(self, "exposure", None))
        names = dict(zip(classes.tolist(), names_of(classes), strict=True))
        if self.positive is not None:
            if self.positive not in names:
                raise ValueError(f"positive must be one of the classes {list(names)}, not {self.positive!r}; for weights that are not negative, use nonnegative")
            flags.append(f"--positive={names[self.positive]}")
        elif len(classes) == 2 and may_sort_otherwise(classes) and any(setting is not None for setting in one_sided) and not are_sets:
            flags.append(f"--positive={names_of(classes)[1]}")
        if isinstance(self.class_weight, Mapping):
            weights = {names[label]: float(weight) for label, weight in self.class_weight.items() if label in names}
            # As in scikit-learn, a fold may lack a class, as long as that cannot be a slip.
            if len(weights) < min(len(self.class_weight), len(classes)):
                raise ValueError(f"class_weight names {[label for label in self.class_weight if label not in names]}, but y has {list(names)}")
        elif self.class_weight == "balanced":
            flags.append("--class-weight=balanced")
        elif self.class_weight is not None:
            raise ValueError(f'class_weight must be a dict or "balanced", not {self.class_weight!r}')
        request = self._new_request(action, flags)
        request.fields["class_weights"] = weights
        return request

    def _adopt(self, reply: Reply, classes: NDArray[Any] | None) -> None:
        assert classes is not None
        names = reply.model["fit"]["classes"]
        if reply.model["fit"].get("multi_label"):  # an indicator keeps its columns, and one that had no rows goes last
            self.classes_, self._class_order = classes, np.full(len(classes), len(names))
            self._class_order[find_classes(names, classes)] = np.arange(len(names))
        elif classes is not vars(self).get("classes_") or names != self.report_["classes"]:
            positions = find_classes(names, classes)
            self.classes_ = classes[np.sort(positions)]
            self._class_order = np.argsort(positions)
        super()._adopt(reply, classes)
        self.threshold_: float | None = self.report_.get("threshold")
        if self.threshold_ is not None and self._class_order[0] == 1 and not self._is_multi_label():
            self.threshold_ = (1 if has_probabilities(self) else 0) - self.threshold_

    def _is_multi_label(self) -> bool:
        return "multi_label" in self.report_

    def _weights_in(self, reply: Reply) -> Matrix:
        if "by_label" not in self.report_:
            return super()._weights_in(reply)
        values, columns, starts = np.frombuffer(reply.arrays[1]), np.frombuffer(reply.arrays[2], np.int32), np.frombuffer(reply.arrays[3], np.int32)
        with_empty_row = scipy.sparse.csr_matrix((values, columns, np.append(starts, len(values))), (len(starts), reply.model["width"]))
        return with_empty_row[self._class_order]

    def _arrange(self, of_scores: Floats) -> Floats:
        if self._is_multi_label():
            return np.insert(of_scores, of_scores.shape[-1], ABSENT_SCORE, axis=-1)[..., self._class_order]
        if len(self.classes_) > 2:
            return of_scores[..., self._class_order]
        return -of_scores if self._class_order[0] == 1 else of_scores

    def decision_function(self, X: Features) -> Floats:
        """Return the scores, which under `calibrate` are the calibrated logits.

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_classes)
            Of two classes, a score above 0 means `classes_[1]`, unless there is a `threshold_`.
        """
        scores = self._scores(X)
        if calibration := self.report_.get("calibration"):
            scores = calibration["slope"] * scores + self._arrange(np.array(calibration["offsets"]))
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict(self, X: Features) -> Column:
        """Return the class of each row of X. If a row may have several labels, return those above the threshold, in the form that y had."""
        if "support_" in vars(self) and self.threshold_ is None and "calibration" not in self.report_:
            return self.classes_[np.argsort(self._class_order)[np.frombuffer(self._ask("classify", X), np.int64)]]
        scores = self.decision_function(X)
        if scores.ndim > 1 and not self._is_multi_label():
            return self.classes_[scores.argmax(axis=1)]
        chosen = scores > 0 if self.threshold_ is None else (expit(scores) if has_probabilities(self) else scores) > self.threshold_
        return in_form(chosen, self.classes_, self._label_form) if self._is_multi_label() else self.classes_[chosen.astype(int)]

    def score(self, X: Features, y: Column, sample_weight: ArrayLike | None = None) -> float:
        """Return the share of the rows whose class, or whose every label, is right."""
        predicted = self.predict(X)
        if isinstance(predicted, list):
            return float(np.average([set(ours) == set(true) for ours, true in zip(predicted, y, strict=True)], weights=check_weights(sample_weight, len(y))))
        return float(accuracy_score(y, predicted, sample_weight=sample_weight))

    def _logits(self, X: Features) -> Floats:
        scores = self.decision_function(X)
        return np.column_stack([np.zeros_like(scores), scores]) if scores.ndim == 1 else scores

    @available_if(has_probabilities)
    def predict_proba(self, X: Features) -> Floats:
        """Return each row's probability of each of `classes_`. It needs the logistic loss, or `calibrate`."""
        logits = self._logits(X)
        return expit(logits) if "by_label" in self.report_ else softmax(logits, axis=1)

    @available_if(has_probabilities)
    def predict_log_proba(self, X: Features) -> Floats:
        """Return the logarithm of `predict_proba`."""
        logits = self._logits(X)
        return log_expit(logits) if "by_label" in self.report_ else log_softmax(logits, axis=1)
