import { Button, Checkbox, Group, Modal, NumberInput, Stack, TextInput } from '@mantine/core';
import { useDidUpdate, useDisclosure, useInputState } from '@mantine/hooks';
import { useMutation } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { Link } from 'wouter';
import { ApiError, type SweepState } from '../../../lib/client/index.ts';
import { DEFAULTS } from '../../../lib/domain/spec.ts';
import { MODEL_METRIC_NAMES, type ModelMetricName } from '../../../lib/metrics/model-metrics.ts';
import { counted } from '../../../lib/platform/numbers.ts';
import type { MetricsRequest } from '../../../lib/protocol/sweeps.ts';
import { api, queries } from '../data/session.ts';
import { SubmitButton } from '../parts/inputs.tsx';
import { Failure } from '../parts/states.tsx';

const PURPOSES: Record<ModelMetricName, string> = {
  bertScore: 'How near an output is to a reference, word by word, in the eyes of an encoder',
  entailment: 'The share of outputs that a reference entails. It also flags those that are contradicted',
};

function MetricsForm({ sweep, onClose }: { sweep: SweepState; onClose: () => void }): ReactNode {
  const [metrics, setMetrics] = useState<ModelMetricName[]>([]);
  const [model, setModel] = useInputState('');
  const [layer, setLayer] = useState<number | string>('');
  const add = useMutation({
    mutationFn: (request: MetricsRequest) => api().addMetrics(sweep.id, request),
    onSuccess: (changed) => {
      queries.setQueryData(['sweep', sweep.id], changed);
      void queries.invalidateQueries();
      onClose();
    },
  });
  useDidUpdate(() => {
    if (add.isError) add.reset();
  }, [metrics, model, layer]);
  const hasEncoder = metrics.includes('bertScore');
  const encoder = {
    bertScoreModel: model.trim() || undefined,
    bertScoreLayer: layer === '' ? undefined : Number(layer),
  };
  const faults = add.error instanceof ApiError ? add.error.problem.errors : undefined;
  const faultOf = (key: keyof MetricsRequest): string | undefined =>
    faults?.find(({ pointer }) => pointer.split('/')[1] === key)?.detail;
  return (
    <Stack gap="sm">
      <Checkbox.Group
        label="Metrics"
        description="Workers score the stored predictions of every cell. Nothing is trained or decoded again."
        value={metrics}
        error={faultOf('metrics') && (metrics.length === 0 ? 'Choose a metric' : faultOf('metrics'))}
        onChange={(chosen) => setMetrics(MODEL_METRIC_NAMES.filter((name) => chosen.includes(name)))}
      >
        <Stack gap="xs" my="xs">
          {MODEL_METRIC_NAMES.map((name) => (
            <Checkbox key={name} value={name} label={name} description={PURPOSES[name]} />
          ))}
        </Stack>
      </Checkbox.Group>
      {hasEncoder && (
        <>
          <TextInput
            label="bertScoreModel"
            description={`A hub id or a folder. Left empty, that of the sweep file, or ${DEFAULTS.bertScoreModel}.`}
            value={model}
            error={faultOf('bertScoreModel')}
            onChange={setModel}
          />
          <NumberInput
            label="bertScoreLayer"
            description="Left empty, the one that the bert-score package takes."
            allowDecimal={false}
            allowNegative={false}
            hideControls
            value={layer}
            error={faultOf('bertScoreLayer')}
            onChange={setLayer}
          />
        </>
      )}
      <Failure error={faults ? null : add.error} />
      <Group justify="flex-end" gap="xs">
        <Button variant="default" onClick={onClose}>
          Cancel
        </Button>
        <SubmitButton
          loading={add.isPending}
          onSubmit={() => add.mutate({ metrics, ...(hasEncoder && encoder) })}
        >
          Score
        </SubmitButton>
      </Group>
    </Stack>
  );
}

export function AddMetrics({ sweep }: { sweep: SweepState }): ReactNode {
  const [opened, { open, close }] = useDisclosure();
  return (
    <>
      <Button variant="default" onClick={open}>
        Add metrics
      </Button>
      <Modal opened={opened} onClose={close} closeOnClickOutside={false} title="Add metrics">
        <MetricsForm sweep={sweep} onClose={close} />
      </Modal>
    </>
  );
}

export function ScoringFailures({ sweep: { scoringFailures } }: { sweep: SweepState }): ReactNode {
  if (!scoringFailures) return null;
  return (
    <div role="note" className="notice bad">
      {scoringFailures.map(({ metric, error, experiments, experimentId }) => (
        <div key={`${experimentId} ${metric}`}>
          {metric} failed for {counted(experiments, 'experiment')}: {error.message}.{' '}
          <Link href={`/experiments/${experimentId}/log?metric=${metric}`}>See the log</Link>
        </div>
      ))}
    </div>
  );
}
