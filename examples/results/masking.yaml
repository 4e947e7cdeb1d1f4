# Is the gain from masking more than the cap on an output's length? The last three axes add no training.
name: masking
base: { model: t5-small, dataset: vquanda, epochs: 10, evalEvery: 2 }
grid:
  masking: [answer, none]
  protocol: [standard, published]
  maxNewTokens: [512, 19]
  scoreOn: [sentence, template]
exclude:
  - { scoreOn: template, protocol: published }
