# yaml-language-server: $schema=../../configs/schema.json
# Few rows, a binary outcome and a categorical covariate. Held out of the default library's tuning.
replicates: 1000
data:
  n: 200
  treatment: A
  outcome: Y
  variables:
    age: uniform(20, 80)
    female: bernoulli(0.5)
    score: binomial(10, 0.3)
    clinic: categorical(a = 0.5, b = 0.3, c = 0.2)
    A: bernoulli(plogis(-1.8 + 0.02*age + 0.2*score + 0.5*(clinic == "b")))
    Y: >-
      bernoulli(plogis(-1.5 + 0.6*A + 0.001*(age - 40)^2 + 0.25*score - 0.4*female
      + 0.5*(clinic == "b")))
libraries:
  default: [default]
  oracle: [oracle]
