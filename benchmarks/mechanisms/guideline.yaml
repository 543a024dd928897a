# yaml-language-server: $schema=../../configs/schema.json
# Steps that depend on two covariates at once, and a binary outcome. Held out of the default
# library's tuning.
replicates: 1000
data:
  n: 1000
  treatment: A
  outcome: Y
  variables:
    age: round(uniform(40, 85))
    pressure: normal(100 + 0.5*age, 15)
    diabetes: bernoulli(0.2)
    stage: categorical(I = 0.5, II = 0.3, III = 0.2)
    A: >-
      bernoulli(plogis(-1.2 + 1.5*(pressure > 140 | diabetes & pressure > 130)
      - 0.8*(age > 78) + 0.6*(stage == "III")))
    Y: >-
      bernoulli(plogis(-1.6 - 0.5*A + 1.2*(pressure > 140)*(age > 55) + 0.7*diabetes
      + 0.03*(age - 60) + 0.4*(stage == "II") + (stage == "III")))
libraries:
  default: [default]
  oracle: [oracle]
