# yaml-language-server: $schema=../../configs/schema.json
# The question of continuous.yaml for the `single` fluctuation, which targets the ATE alone.
extends: continuous.yaml
estimands: [ate]
estimators: [{estimator: tmle, name: tmle_single, fluctuation: single}]
