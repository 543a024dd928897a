# yaml-language-server: $schema=../../configs/schema.json
# What matters is whether two correlated tests disagree, among four other covariates. Held out of
# the default library's tuning.
replicates: 1000
data:
  n: 1000
  treatment: A
  outcome: Y
  variables:
    first: normal(0, 1)
    second: normal(0.3*first, 1)
    age: normal(60, 10)
    visits: poisson(3)
    cost: gamma(2, 1)
    smoker: bernoulli(0.25)
    A: bernoulli(plogis(-0.8 + 1.2*((first > 0.4) != (second > -0.2)) + 0.1*visits))
    Y: normal(0.5*A + ((first > 0.4) != (second > -0.2)) + 0.03*(age - 60) + 0.2*visits, 1)
libraries:
  default: [default]
  oracle: [oracle]
