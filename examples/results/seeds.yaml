# How far the seed alone moves one small cell.
name: seeds
base: { model: t5-small, dataset: vquanda, trainFraction: 0.2, epochs: 2 }
grid:
  masking: [answer, none]
  seed: [1234, 42, 158]
