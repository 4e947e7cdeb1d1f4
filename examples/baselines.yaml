# Table 3 of the paper under one protocol: every baseline with its authors' recipe, beside T5 and BART.
# It is a job for GPUs; examples/results/table3.yaml is a smaller one for a CPU.
name: baselines
# base:
#   wordVectors: /models/glove.840B.300d.txt # for vogue, under a root in VERBALAB_MODEL_ROOTS
grid:
  model: [copy, rnn, transformer, akermi, vogue, t5-base, bart-base]
  dataset: [vquanda, paraqa, vanilla]
  seed: [1234, 42, 158]
exclude:
  # These two draw nothing at random.
  - { model: [copy, akermi], seed: [42, 158] }
