"""Expressions written as in R: read into a tree, checked against tables, and walked."""
