# yaml-language-server: $schema=schema.json
# Does the default library cover on the blog's mechanism, with fresh draws and every default of
# sltmle left alone? The oracle knows the true Q and g, and shows the best that a library can do.
extends: base.yaml
replicates: 3000
data:
  n: [500, 6000]
  population: null
super_learner: null
libraries:
  default: [default]
  oracle: [oracle]
estimators: [cvtmle]
