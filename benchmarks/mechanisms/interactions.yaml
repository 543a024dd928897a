# yaml-language-server: $schema=../../configs/schema.json
# Confounding that lies in products of two and three covariates. The default library was tuned on
# this.
replicates: 1000
data:
  n: 1000
  treatment: A
  outcome: Y
  variables:
    W1: normal(0, 1)
    W2: normal(0, 1)
    W3: bernoulli(0.5)
    W4: uniform(-1, 1)
    W5: normal(0, 1)
    A: bernoulli(plogis(-0.2 + 0.6*W1*W2 + 0.9*W3*W4 + 0.3*W5 - 0.5*W1*W3*W4))
    Y: bernoulli(plogis(-0.4 + 0.5*A + 0.8*W1*W2 + W3*W4 + 0.4*A*W5 - 0.8*W1*W3*W4))
libraries:
  default: [default]
  oracle: [oracle]
