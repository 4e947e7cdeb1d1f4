# The paper's T5 and its recipe, stopped after three of the ten epochs. The last two axes add no training.
name: t5-base-short
base: { model: t5-base, dataset: vquanda, epochs: 3 }
grid:
  masking: [none, answer]
  protocol: [standard, published]
  maxNewTokens: [512, 19]
