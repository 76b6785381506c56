"""Classifiers: scikit-learn estimators that take raw tables, with their labels, numbers and gaps."""
