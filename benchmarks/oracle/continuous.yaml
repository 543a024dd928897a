# yaml-language-server: $schema=../../configs/schema.json
# The question of binary.yaml, for a continuous outcome.
extends: binary.yaml
estimands: [ate, att]
data:
  variables:
    W1: uniform(-2, 2)
    W2: bernoulli(0.5)
    A: bernoulli(plogis(-0.3 + 0.5*W1 + 0.4*W2))
    Y: normal(0.5*A + 0.6*W1 + 0.4*W2 + 0.4*A*W1, 1)
