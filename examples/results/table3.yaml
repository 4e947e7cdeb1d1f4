# The trained baselines of the paper's Table 3 with their authors' whole recipes. The last two axes add no training.
name: table3
# Their own code does not stop at 20 tokens.
base: { dataset: vquanda, maxNewTokens: 512 }
grid:
  model: [copy, rnn, transformer, vogue]
  protocol: [standard, published]
  scoreOn: [sentence, template]
exclude: [{ protocol: standard, scoreOn: template }]
