"""The scikit-learn estimator. Its methods check their input and delegate."""

from glassgram.classifier.estimator import TextClassifier, load

__all__ = ["TextClassifier", "load"]
