# yaml-language-server: $schema=../../configs/schema.json
# Both models are steps, as where a guideline decides treatment. The default library was tuned on
# this.
replicates: 1000
data:
  n: 1000
  treatment: A
  outcome: Y
  variables:
    W1: normal(0, 1)
    W2: uniform(0, 10)
    W3: normal(0, 1)
    W4: bernoulli(0.4)
    A: bernoulli(plogis(-1 + 1.4*(W1 > 0.5) + 1.1*(W2 > 7) - 0.8*(W3 < -0.5) + 0.4*W4))
    Y: normal(0.5*A + 1.5*(W1 > 0.5) + (W2 > 7)*(1 + W4) - (W3 < -0.5) + 0.5*A*(W2 > 4), 1)
libraries:
  default: [default]
  oracle: [oracle]
