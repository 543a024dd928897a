# yaml-language-server: $schema=schema.json
# Does a forest cover once its leaves are too large to memorise a row? With `split` folds the
# smallest leaves would win every time, so the grid is also tried with copies kept together.
extends: base.yaml
libraries:
  full_depth: [ranger, glm]
  tuned: &tuned
    - {learner: ranger, tune: {min.node.size: [20, 100, 300], mtry: [2, 3]}}
    - glm
  tuned_together: {learners: *tuned, duplicate_rows: together}
