# yaml-language-server: $schema=schema.json
# The blog's second library: do the flexible learners cover by themselves? Published: 53.6%.
extends: base.yaml
libraries:
  lib2: [xgboost, ranger]
