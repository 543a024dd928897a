# yaml-language-server: $schema=schema.json
# The blog's first library: does a mix of flexible and simple learners cover? Published: 53.6%.
extends: base.yaml
libraries:
  lib1: [xgboost, ranger, glm, mean]
