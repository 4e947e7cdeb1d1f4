import { Button, Group, Stack, Text, TextInput } from '@mantine/core';
import { useInputState } from '@mantine/hooks';
import { useMutation, useQuery } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { ApiError, type Experiment, type VerbalizeRequest } from '../../../lib/client/index.ts';
import { describeCut } from '../../../lib/client/wording.ts';
import { DAMAGE_NOTE } from '../../../lib/domain/results.ts';
import { isUploaded } from '../../../lib/domain/upload.ts';
import { whole } from '../../../lib/platform/numbers.ts';
import { VERBALIZE_LIMITS, type Sentence } from '../../../lib/protocol/models.ts';
import { useMay } from '../data/caller.ts';
import { api } from '../data/session.ts';
import { Snippet } from '../parts/buttons.tsx';
import { Form } from '../parts/inputs.tsx';
import { Facts, Panel } from '../parts/layout.tsx';
import { Empty, Failure, Loaded } from '../parts/states.tsx';

type Input = VerbalizeRequest['inputs'][number];

const FIELD = { maxLength: VERBALIZE_LIMITS.characters, withAsterisk: false };

function TryBox({ experiment: { id, spec } }: { experiment: Experiment }): ReactNode {
  const [question, setQuestion] = useInputState('');
  const [answer, setAnswer] = useInputState('');
  const [subject, setSubject] = useInputState('');
  const [tries, setTries] = useState<(Input & Sentence)[]>([]);
  const { mutate, error, isPending } = useMutation({
    mutationFn: (input: Input) => api().verbalize(id, { inputs: [input] }),
    onSuccess: ({ outputs }, input) => setTries((earlier) => [...earlier, { ...input, ...outputs[0]! }]),
  });
  return (
    <Panel title="Ask your own question">
      <Form onSubmit={() => mutate({ question, answer, subject: subject.trim() || undefined })}>
        <TextInput
          {...FIELD}
          required
          label="Question"
          placeholder="What is the capital of Ghana?"
          value={question}
          onChange={setQuestion}
        />
        <TextInput
          {...FIELD}
          required
          label="Answer"
          placeholder="Accra"
          value={answer}
          onChange={setAnswer}
        />
        {spec.masking === 'answer+entity' && (
          <TextInput {...FIELD} label="Subject" placeholder="Ghana" value={subject} onChange={setSubject} />
        )}
        <Group gap="sm">
          <Button type="submit" loading={isPending}>
            Verbalize
          </Button>
          <span className="dim">The first answer waits for a worker to load the model.</span>
        </Group>
      </Form>
      <Failure error={error} />
      <Stack role="log" aria-label="Sentences" gap="sm">
        {tries
          .map((one, at) => (
            <div key={at} className="prose">
              <Text fw={600}>{one.text || '(empty)'}</Text>
              {one.stopReason === 'length' && (
                <span className="detail">
                  <span className="tag warn">cut short</span> {describeCut(spec)}
                </span>
              )}
              {one.damaged && (
                <span className="detail">
                  <span className="tag warn">damaged</span> {DAMAGE_NOTE}
                </span>
              )}
              <span className="detail">
                {one.question} · {one.answer}
              </span>
            </div>
          ))
          .toReversed()}
      </Stack>
    </Panel>
  );
}

function AboutExport({ adapter }: Experiment['spec']): ReactNode {
  return (
    <div>
      {adapter === 'lora' ? (
        <>
          This writes the adapter, with a model card, for Python peft to load. Add <code>--merge</code> for a
          whole model that transformers loads alone.
        </>
      ) : (
        'This writes a Hugging Face folder, with a model card, that Python transformers loads.'
      )}{' '}
      For a T5 or a BART, <code>--format onnx</code> writes one that runs in Node or a browser.
    </div>
  );
}

function Export({ experiment: { id, spec } }: { experiment: Experiment }): ReactNode {
  const folder = useQuery({ queryKey: ['model', id], queryFn: () => api().getModelFolder(id) });
  const { error } = folder;
  return (
    <Panel title="Take it home">
      {error instanceof ApiError && [404, 409].includes(error.status) ? (
        <Empty title="Nothing to export">{error.message}</Empty>
      ) : (
        <Loaded query={folder}>
          {({ files }) => (
            <>
              <AboutExport {...spec} />
              <Snippet
                label="Copy command"
                text={`verbalab export ${id} my-model --server ${location.origin}`}
              />
              <Facts facts={files.map(({ name, bytes }) => [name, `${whole(bytes)} bytes`])} />
            </>
          )}
        </Loaded>
      )}
    </Panel>
  );
}

export function Model({ experiment }: { experiment: Experiment }): ReactNode {
  const may = useMay();
  if (isUploaded(experiment.spec.model))
    return (
      <Panel>
        <Empty title="There is no model">These predictions were made elsewhere and uploaded.</Empty>
      </Panel>
    );
  if (experiment.status !== 'succeeded')
    return (
      <Panel>
        <Empty title="No trained model">It can be tried once the experiment has succeeded.</Empty>
      </Panel>
    );
  return (
    <div className="columns">
      {may('write') ? (
        <TryBox experiment={experiment} />
      ) : (
        may('read') && (
          <Panel>
            <Empty title="Asking the model needs a write token">It takes a worker's time.</Empty>
          </Panel>
        )
      )}
      <Export experiment={experiment} />
    </div>
  );
}
