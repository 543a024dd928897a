# yaml-language-server: $schema=../../configs/schema.json
# A bump in two covariates at once, one of them skewed, and a binary outcome. Held out of the
# default library's tuning.
replicates: 1000
data:
  n: 2000
  treatment: A
  outcome: Y
  variables:
    age: uniform(30, 80)
    marker: exp(normal(0, 0.6))
    weight: normal(75, 12)
    female: bernoulli(0.5)
    A: >-
      bernoulli(plogis(-1 + 1.8*exp(-((age - 60)/12)^2 - (log(marker) - 0.2)^2/0.4)
      + 0.02*(weight - 75) + 0.3*female))
    Y: >-
      bernoulli(plogis(-1.3 + 0.4*A + 2*exp(-((age - 58)/12)^2 - (log(marker) - 0.3)^2/0.4)
      + 0.02*(weight - 75) - 0.4*female))
libraries:
  default: [default]
  oracle: [oracle]
