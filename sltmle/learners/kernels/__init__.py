"""Compiled inner loops. Importing one loads numba, so a learner does that only to fit."""
