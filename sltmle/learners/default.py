"""The recommended library: what `default` stands for in a list of learners."""

DEFAULT_LEARNERS: tuple[object, ...] = (
    "glm",
    "quadratic",
    "splines",
    {"learner": "lightgbm", "num_iterations": 70, "num_leaves": 6},
)
