"""Learners, screens, metalearners and folds, and the Super Learner that joins them."""
