# yaml-language-server: $schema=../../configs/schema.json
# Thirty correlated covariates, half of them weak confounders. Held out of the default library's
# tuning.
replicates: 1000
data:
  n: 500
  treatment: A
  outcome: Y
  variables:
    W1: normal(0, 1)
    W2: normal(0.3*W1, 1)
    W3: normal(0.3*W2, 1)
    W4: normal(0.3*W3, 1)
    W5: normal(0.3*W4, 1)
    W6: normal(0.3*W5, 1)
    W7: normal(0.3*W6, 1)
    W8: normal(0.3*W7, 1)
    W9: normal(0.3*W8, 1)
    W10: normal(0.3*W9, 1)
    W11: normal(0.3*W10, 1)
    W12: normal(0.3*W11, 1)
    W13: normal(0.3*W12, 1)
    W14: normal(0.3*W13, 1)
    W15: normal(0.3*W14, 1)
    W16: normal(0.3*W15, 1)
    W17: normal(0.3*W16, 1)
    W18: normal(0.3*W17, 1)
    W19: normal(0.3*W18, 1)
    W20: normal(0.3*W19, 1)
    W21: normal(0.3*W20, 1)
    W22: normal(0.3*W21, 1)
    W23: normal(0.3*W22, 1)
    W24: normal(0.3*W23, 1)
    W25: normal(0.3*W24, 1)
    W26: normal(0.3*W25, 1)
    W27: normal(0.3*W26, 1)
    W28: normal(0.3*W27, 1)
    W29: normal(0.3*W28, 1)
    W30: normal(0.3*W29, 1)
    A: >-
      bernoulli(plogis(-0.3 + 0.3*W1 + 0.12*(
      W2 + W4 + W6 + W8 + W10 + W12 + W14 + W16 + W18 + W20 + W22 + W24 + W26 + W28 +
      W30)))
    Y: >-
      bernoulli(plogis(-0.5 + 0.4*A + 0.4*W1 + 0.2*W1*W2 + 0.15*(
      W2 + W4 + W6 + W8 + W10 + W12 + W14 + W16 + W18 + W20 + W22 + W24 + W26 + W28 +
      W30)))
libraries:
  default: [default]
  oracle: [oracle]
