# The paper's T5 with its whole recipe, masked. The two axes add no training.
name: t5-base
base: { model: t5-base, dataset: vquanda, masking: answer, epochs: 10, evalEvery: 5 }
grid:
  protocol: [standard, published]
  maxNewTokens: [512, 19]
