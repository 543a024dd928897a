"""Estimators: arrays in, an estimate with its influence curve out.

A quantity that each row has once for each arm is a matrix of two rows, control first, so that
`q[a]` is Q(a, W) and one formula serves both arms.
"""
