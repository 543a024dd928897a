# yaml-language-server: $schema=../../configs/schema.json
# The question of binary.yaml for the `single` fluctuation, which targets the ATE alone.
extends: binary.yaml
estimands: [ate]
estimators: [{estimator: tmle, name: tmle_single, fluctuation: single}]
