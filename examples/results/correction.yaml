# The paper's Table 7, on a sample of VANiLLa.
name: correction
base: { model: t5-small, dataset: vanilla-sample, epochs: 1 }
grid:
  masking: [answer, none]
  trainVariant: [raw, corrected]
  testVariant: [raw, corrected]
  protocol: [standard, published]
