# yaml-language-server: $schema=schema.json
# Does the way that the learners are weighed matter? The blog's lib3 under each metalearner.
# All five share the same fits, so this costs little more than lib3 alone.
extends: base.yaml
libraries:
  nnls: [xgboost, glm]
  convex: {learners: [xgboost, glm], metalearner: convex}
  nnloglik: {learners: [xgboost, glm], metalearner: nnloglik}
  auc: {learners: [xgboost, glm], metalearner: auc}
  discrete: {learners: [xgboost, glm], metalearner: discrete}
