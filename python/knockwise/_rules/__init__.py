"""Rules: from W to a selection and its guarantee."""
