# The Transformer of the paper's Table 3 with its authors' whole recipe. The last two axes add no training.
name: table3
# Its own code does not stop at 20 tokens.
base: { dataset: vquanda, maxNewTokens: 512 }
grid:
  model: [copy, transformer]
  protocol: [standard, published]
  scoreOn: [sentence, template]
exclude: [{ protocol: standard, scoreOn: template }]
