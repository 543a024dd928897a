# yaml-language-server: $schema=../../configs/schema.json
# A checkerboard and a twisted wave, which show in no covariate alone. The default library was
# tuned on this.
replicates: 1000
data:
  n: 1000
  treatment: A
  outcome: Y
  variables:
    W1: normal(0, 1)
    W2: normal(0, 1)
    W3: uniform(-2, 2)
    W4: uniform(-2, 2)
    A: bernoulli(plogis(0.6*sign(W1*W2) + 0.6*sin(W3*W4)))
    Y: normal(0.5*A + 0.7*sign(W1*W2) + 0.7*sin(W3*W4), 1)
libraries:
  default: [default]
  oracle: [oracle]
