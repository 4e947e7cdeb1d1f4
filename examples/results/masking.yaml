# Does masking help when outputs may end by themselves? This is the paper's whole recipe, on its smaller T5.
name: masking
base: { model: t5-small, dataset: vquanda, epochs: 10, metrics: [bertScore, entailment] }
grid:
  masking: [none, answer, target]
  seed: [1234, 42, 158]
