# The candidate of examples/results/search.yaml that scored best on the held-out questions.
name: best
base:
  model: t5-base
  dataset: vquanda
  masking: target
  epochs: 3
  learningRate: 0.001
  schedule: linear
  warmupSteps: 10
  validationFraction: 0.1
