# yaml-language-server: $schema=../../configs/schema.json
# Thirty covariates, of which seven matter. The default library was tuned on this.
replicates: 1000
data:
  n: 500
  treatment: A
  outcome: Y
  variables:
    W1: normal(0, 1)
    W2: normal(0, 1)
    W3: normal(0, 1)
    W4: normal(0, 1)
    W5: normal(0, 1)
    W6: normal(0, 1)
    W7: normal(0, 1)
    W8: normal(0, 1)
    W9: normal(0, 1)
    W10: normal(0, 1)
    W11: normal(0, 1)
    W12: normal(0, 1)
    W13: normal(0, 1)
    W14: normal(0, 1)
    W15: normal(0, 1)
    W16: normal(0, 1)
    W17: normal(0, 1)
    W18: normal(0, 1)
    W19: normal(0, 1)
    W20: normal(0, 1)
    W21: bernoulli(0.3)
    W22: bernoulli(0.3)
    W23: bernoulli(0.3)
    W24: bernoulli(0.3)
    W25: bernoulli(0.3)
    W26: bernoulli(0.3)
    W27: bernoulli(0.3)
    W28: bernoulli(0.3)
    W29: bernoulli(0.3)
    W30: bernoulli(0.3)
    A: bernoulli(plogis(-0.6 + 0.5*W1 - 0.4*W2 + 0.3*W3^2 + 0.3*W4*W5 + 0.6*W21))
    Y: normal(A + W1 - 0.7*W2 + 0.5*W3^2 + 0.5*W4*W5 + W21 + sin(2*W6) + 0.4*A*W1, 1)
libraries:
  default: [default]
  oracle: [oracle]
