# The masking table on ParaQA. An epoch has three times the rows of one on VQuAnDa.
name: paraqa
base: { model: t5-small, dataset: paraqa, epochs: 1 }
grid:
  masking: [answer, none]
  protocol: [standard, published]
  maxNewTokens: [512, 19]
