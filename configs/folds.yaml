# yaml-language-server: $schema=schema.json
# Do more folds help the blog's lib3? Its author found 81.1% with 5 and 79.9% with 10.
extends: base.yaml
libraries:
  five: [xgboost, glm]
  ten: {learners: [xgboost, glm], folds: 10}
