# The gain from masking as the cap rises. It reuses the trainings of masking.yaml.
name: caps
base: { model: t5-small, dataset: vquanda, epochs: 10, evalEvery: 2 }
grid:
  masking: [answer, none]
  maxNewTokens: [19, 20, 32, 64, 512]
