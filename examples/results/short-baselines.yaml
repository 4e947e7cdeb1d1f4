# The baselines for a few epochs. examples/baselines.yaml has their full recipes.
name: short-baselines
base: { dataset: vquanda }
grid:
  model: [rnn, akermi, vogue]
  protocol: [standard, published]
  scoreOn: [sentence, template]
exclude: [{ protocol: standard, scoreOn: template }]
overrides:
  - { when: { model: rnn }, set: { epochs: 3, batchSize: 32 } }
  - { when: { model: vogue }, set: { epochs: 5, batchSize: 64, warmupSteps: 200 } }
