# yaml-language-server: $schema=../../configs/schema.json
# An outcome that few rows have. The default library was tuned on this.
replicates: 1000
data:
  n: 2000
  treatment: A
  outcome: Y
  variables:
    age: normal(60, 10)
    smoker: bernoulli(0.25)
    marker: lognormal(0, 0.5)
    A: bernoulli(plogis(-3.3 + 0.04*age + 0.6*smoker + 0.5*log(marker)))
    Y: bernoulli(plogis(-4 - 0.4*A + 0.05*(age - 60) + 0.8*smoker + 0.9*log(marker)))
libraries:
  default: [default]
  oracle: [oracle]
