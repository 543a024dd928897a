# yaml-language-server: $schema=schema.json
# The blog's fifth library: does a grid of slow learning rates help? Published: 90.4%.
extends: base.yaml
libraries:
  lib5:
    - learner: xgboost
      tune: {ntrees: [500, 1000], max_depth: [3, 5], shrinkage: [0.001, 0.01]}
    - glm
