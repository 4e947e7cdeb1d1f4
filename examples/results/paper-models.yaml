# The paper's own models with its whole recipe. The last two axes add no training.
name: paper-models
base: { dataset: vquanda, epochs: 10, evalEvery: 5 }
grid:
  model: [bart-base, t5-base]
  masking: [answer, none]
  protocol: [standard, published]
  maxNewTokens: [512, 19]
exclude:
  - { model: t5-base, masking: none }
