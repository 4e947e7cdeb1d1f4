# The gain from masking as the cap rises, and under the paper's protocol. It reuses the trainings of masking.yaml.
name: caps
base: { model: t5-small, dataset: vquanda, epochs: 10 }
grid:
  masking: [none, answer, target]
  seed: [1234, 42, 158]
  protocol: [standard, published]
  maxNewTokens: [19, 32, 64, 512]
exclude:
  - { protocol: published, maxNewTokens: [32, 64, 512] }
  - { protocol: standard, masking: target }
