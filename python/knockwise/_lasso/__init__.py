"""The Lasso: its path, its theory, intervals and stability selection."""
