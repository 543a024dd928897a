# yaml-language-server: $schema=../../configs/schema.json
# Few rows, a curve and an effect that varies. The default library was tuned on this.
replicates: 1000
data:
  n: 200
  treatment: A
  outcome: Y
  variables:
    W1: normal(0, 1)
    W2: exponential(1)
    W3: bernoulli(0.5)
    W4: normal(0, 1)
    A: bernoulli(plogis(-0.7 + 0.6*W1 + 0.5*sqrt(W2) + 0.4*W3))
    Y: normal(A + W1 + 0.4*W1^2 + 1.5*log1p(W2) + 0.5*A*W3, 1)
libraries:
  default: [default]
  oracle: [oracle]
