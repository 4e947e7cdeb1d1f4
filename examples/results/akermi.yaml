# The untrained baseline of the paper's Table 3.
name: akermi
base: { dataset: vquanda, model: akermi }
grid:
  protocol: [standard, published]
  scoreOn: [sentence, template]
exclude: [{ protocol: standard, scoreOn: template }]
