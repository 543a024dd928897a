# yaml-language-server: $schema=../../configs/schema.json
# Skewed and categorical covariates, and a skewed outcome whose spread grows with its mean. Held
# out of the default library's tuning.
replicates: 1000
data:
  n: 1000
  treatment: A
  outcome: Y
  variables:
    income: lognormal(10, 0.8)
    visits: poisson(2)
    stay: gamma(2, 0.5)
    region: categorical(north = 0.4, south = 0.3, east = 0.2, west = 0.1)
    A: >-
      bernoulli(plogis(-5.6 + 0.5*log(income) + 0.2*visits - 0.06*stay
      + 0.6*(region == "south") - 0.5*(region == "west")))
    Y: >-
      exp(2 + 0.2*A + 0.3*log(income) + 0.25*sqrt(visits) + 0.3*log(stay)
      + 0.3*(region == "south") - 0.2*(region == "east"))*gamma(4, 4)
libraries:
  default: [default]
  oracle: [oracle]
