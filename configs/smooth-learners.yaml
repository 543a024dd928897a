# yaml-language-server: $schema=schema.json
# Do learners that cannot memorise cover in the blog's design? Its author found 92.6% for gam with
# glm, and 5.1% for glmnet with glm, which see only main terms.
extends: base.yaml
libraries:
  gam: [gam, glm]
  glmnet: [glmnet, glm]
