"""The recommended library: what `default` stands for in a list of learners."""

#: docs/default-library.md says what each is for. A change here changes users' results.
DEFAULT_LEARNERS: tuple[object, ...] = (
    "glm",
    "quadratic",
    {"learner": "splines", "df": 10, "term_cost": 3},
    "stepwise",
)
