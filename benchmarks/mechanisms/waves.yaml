# yaml-language-server: $schema=../../configs/schema.json
# Smooth curves that no parabola follows. The default library was tuned on this.
replicates: 1000
data:
  n: 1000
  treatment: A
  outcome: Y
  variables:
    W1: uniform(-3, 3)
    W2: normal(0, 1)
    W3: beta(2, 5)
    A: bernoulli(plogis(-0.5 + 0.9*sin(2*W1) + 0.7*abs(W2) - W3))
    Y: bernoulli(plogis(-1 + 0.5*A + sin(2*W1) + 0.8*abs(W2) + tanh(8*(W3 - 0.3))))
libraries:
  default: [default]
  oracle: [oracle]
