# yaml-language-server: $schema=schema.json
# All five of the blog's libraries on the same data sets. A learner that they share is fitted once.
extends: base.yaml
libraries:
  lib1: [xgboost, ranger, glm, mean]
  lib2: [xgboost, ranger]
  lib3: [xgboost, glm]
  lib4: [ranger, {learner: xgboost, screen: glmnet}, glm]
  lib5:
    - learner: xgboost
      tune: {ntrees: [500, 1000], max_depth: [3, 5], shrinkage: [0.001, 0.01]}
    - glm
