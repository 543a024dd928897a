# yaml-language-server: $schema=schema.json
# With fresh draws no row has a copy, so nothing leaks. Do the blog's libraries cover then, and
# does one whose learners can fit the mechanism?
extends: why-population.yaml
data: {population: null}
libraries:
  lib1: [xgboost, ranger, glm, mean]
  lib3: [xgboost, glm]
  smooth: [glm, quadratic, {learner: xgboost, ntrees: 150, max_depth: 2}]
  default: [default]
  oracle: [oracle]
