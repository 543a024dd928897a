"""The recommended library: what `default` stands for in a list of learners."""

DEFAULT_LEARNERS: tuple[object, ...] = ("glm",)
