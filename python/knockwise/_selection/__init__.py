"""The one flow, its result, and the scikit-learn selector."""
