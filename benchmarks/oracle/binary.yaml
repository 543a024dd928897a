# yaml-language-server: $schema=../../configs/schema.json
# With the true Q and g and good overlap, does every influence curve give a 95% interval?
replicates: 2000
estimands: [ate, att, rr, or]
data:
  n: 1000
  treatment: A
  outcome: Y
  variables:
    W1: uniform(-2, 2)
    W2: bernoulli(0.5)
    A: bernoulli(plogis(-0.3 + 0.5*W1 + 0.4*W2))
    Y: bernoulli(plogis(-0.8 + 0.5*A + 0.6*W1 + 0.4*W2 + 0.4*A*W1))
libraries:
  oracle: [oracle]
estimators:
  - cvtmle
  - tmle
  - {estimator: tmle, name: tmle_covariate, fluctuation: covariate}
  - cvaipw
  - aipw
  - ipw
