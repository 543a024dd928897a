# yaml-language-server: $schema=schema.json
# The blog's third library: does leaving out the forest help? Published: 81.1%.
extends: base.yaml
libraries:
  lib3: [xgboost, glm]
