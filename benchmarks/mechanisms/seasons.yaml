# yaml-language-server: $schema=../../configs/schema.json
# A season, a bump and a dose that levels off. Held out of the default library's tuning.
replicates: 1000
data:
  n: 1000
  treatment: A
  outcome: Y
  variables:
    day: uniform(0, 365)
    age: normal(50, 15)
    dose: gamma(2, 1)
    A: >-
      bernoulli(plogis(-1 + 0.6*cos(2*pi*day/365) + 1.2*exp(-((age - 40)/8)^2)
      + dose/(1 + dose)))
    Y: >-
      normal(0.4*A + 0.7*cos(2*pi*(day - 30)/365) + 1.2*exp(-((age - 42)/10)^2)
      + 2*dose/(0.5 + dose), 1)
libraries:
  default: [default]
  oracle: [oracle]
