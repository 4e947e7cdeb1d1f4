# The paper's Figure 1, on VQuAnDa.
name: fractions
base: { model: t5-small, dataset: vquanda, epochs: 2 }
grid:
  masking: [answer, none]
  trainFraction: [0.2, 0.4, 0.6, 0.8, 1]
  protocol: [standard, published]
