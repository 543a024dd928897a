# yaml-language-server: $schema=../../configs/schema.json
# DoubleML's mechanism at more replicates, without the published learners, which are slower.
# The default library was tuned on this.
extends: ../../configs/doubleml.yaml
name: doubleml-default
replicates: 3000
libraries:
  default: [default]
  oracle: [oracle]
