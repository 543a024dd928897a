# study.sqlite beside this file is what sltmle 0.1.0 stored for it. Never make it again: it stands
# for the records that users keep, which every later release must open and grow.
replicates: 3
estimands: [ate, rr]
data:
  n: [60, 90]
  treatment: A
  outcome: Y
  variables:
    W: normal(0, 1)
    A: bernoulli(plogis(0.5*W))
    Y: bernoulli(plogis(-0.5 + 0.4*A + 0.6*W))
libraries:
  simple: [glm, mean]
estimators: [cvtmle, {estimator: gcomp, bootstrap: 20}]
