# The paper's BART with its whole recipe. The last two axes add no training.
name: bart-base
base: { model: bart-base, dataset: vquanda, epochs: 10, evalEvery: 5 }
grid:
  masking: [answer, none]
  protocol: [standard, published]
  maxNewTokens: [512, 19]
