"""Carries a plan out: workers, recovery, progress and signals."""
