# The candidates for examples/best.yaml. They are compared on held-out training questions, and decode one test row only.
name: search
base:
  {
    dataset: vquanda,
    masking: target,
    schedule: linear,
    warmupSteps: 10,
    validationFraction: 0.1,
    testLimit: 1,
  }
include:
  - { model: t5-base, epochs: 3, learningRate: 0.001 }
  - { model: t5-small, epochs: 2, learningRate: 0.001 }
  - { model: t5-small, epochs: 2, learningRate: 0.0003 }
