# The paper's BART with its whole recipe, shown the answer and writing a placeholder.
name: bart-target
base: { model: bart-base, dataset: vquanda, masking: target, epochs: 10 }
grid:
  protocol: [standard, published]
