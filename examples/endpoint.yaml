# The systems of language-models.yaml, whose results are reused, and a served model beside them.
# Name `local` in the file that VERBALAB_ENDPOINTS points to; docs/endpoints.md shows how.
name: endpoint
base: { dataset: vquanda, masking: none }
include:
  - { model: copy }
  - { model: t5-small, epochs: 2 }
  - { model: smollm2-135m-instruct, epochs: 0 }
  - { model: smollm2-135m-instruct, epochs: 0, shots: 3 }
  - { model: smollm2-135m-instruct, epochs: 1, trainFraction: 0.2, adapter: lora }
  - { model: 'endpoint:local', shots: 3 }
