"""Choosing a point of the front by cross-validation, and the scikit-learn estimators."""
