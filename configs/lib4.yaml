# yaml-language-server: $schema=schema.json
# The blog's fourth library: does a lasso screen help? Published: 53.9%.
extends: base.yaml
libraries:
  lib4: [ranger, {learner: xgboost, screen: glmnet}, glm]
