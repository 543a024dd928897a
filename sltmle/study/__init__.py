"""Config to plan to replicate: where data, learners and estimators meet."""
