"""Coverage studies of TMLE with Super Learner, and the same recipes on real data."""

__version__ = "0.1.0"
