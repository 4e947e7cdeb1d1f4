# Does a prompted language model match a fine-tuned T5? The short training suits a CPU; raise the epochs on a GPU.
name: language-models
base: { dataset: vquanda, masking: none }
include:
  - { model: copy }
  - { model: t5-small, epochs: 2 }
  - { model: smollm2-135m-instruct, epochs: 0 }
  - { model: smollm2-135m-instruct, epochs: 0, shots: 3 }
  - { model: smollm2-135m-instruct, epochs: 1, trainFraction: 0.2, adapter: lora }
