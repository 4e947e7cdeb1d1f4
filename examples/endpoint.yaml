# The systems of language-models.yaml, whose results are reused, with their whole recipes, Flan-T5 and a served model.
# Name `local` in the file that VERBALAB_ENDPOINTS points to; docs/endpoints.md shows how.
name: endpoint
base: { dataset: vquanda, masking: none }
include:
  - { model: copy }
  - { model: t5-small, epochs: 2 }
  - { model: t5-small }
  - { model: smollm2-135m-instruct, epochs: 0 }
  - { model: smollm2-135m-instruct, epochs: 0, shots: 3 }
  - { model: smollm2-135m-instruct, epochs: 1, trainFraction: 0.2, adapter: lora }
  - { model: smollm2-135m-instruct, adapter: lora }
  - model: flan-t5-base
    epochs: 0
    # Without a prompt or shots, a T5 reads the row as it is. This is the language models' default.
    prompt: |-
      Rewrite the question and its answer as one full sentence.
      Question: {question}
      Answer: {answer}
      Sentence:
  - { model: flan-t5-base, epochs: 0, shots: 3 }
  - { model: 'endpoint:local', shots: 3 }
