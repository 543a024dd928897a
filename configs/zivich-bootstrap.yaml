# yaml-language-server: $schema=schema.json
# How often does g-computation with main terms cover on Zivich and Breskin's mechanism? It has a
# file of its own because each replicate fits the model 251 times.
extends: zivich.yaml
replicates: 200
libraries:
  main_terms: [glm]
estimators: [{estimator: gcomp, bootstrap: 250}]
