# A Super Learner small enough to check by hand, after Kat Hoffman's "Become a SuperLearner!".
# It has no treatment, so it is for `simulate` and `fit`, not `run`:
#   sltmle simulate configs/slides.yaml --r-seed 7 > slides.csv
#   sltmle fit slides.csv --outcome y --config configs/slides.yaml --consecutive
data:
  n: 1000
  variables:
    x1: normal(0, 1)
    x2: bernoulli(plogis(10*x1))
    x3: bernoulli(plogis(x1*x2 + 0.5*x2))
    x4: normal(x1*x2, 0.5*x3)
    y: x1 + x2 + x2*x3 + sin(x4)
super_learner: {folds: 10, metalearner: ols}
libraries:
  by_hand:
    - {learner: glm, formula: "x2 + x4"}
    - {learner: glm, formula: "x1 + x2 + x1*x3 + sin(x4)"}
    - {learner: glm, formula: "x1*x2*x3"}
