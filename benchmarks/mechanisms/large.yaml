# yaml-language-server: $schema=../../configs/schema.json
# So many rows that a small misfit is a large bias: a kink, a step and a curved product. Held out
# of the default library's tuning.
replicates: 1000
data:
  n: 20000
  treatment: A
  outcome: Y
  variables:
    W1: normal(0, 1)
    W2: uniform(0, 4)
    W3: bernoulli(0.4)
    A: bernoulli(plogis(-0.8 + 0.7*pmax(W1, 0) + 0.6*(W2 > 2.5) + 0.5*W3*cos(W2) + 0.2*W1*W3))
    Y: normal(0.3*A + pmax(W1, 0) + 0.6*(W2 > 2.5) + 0.5*W3*cos(W2) + 0.3*tanh(W1)*W2 + 0.2*A*W1, 1)
libraries:
  default: [default]
  oracle: [oracle]
