import { Stack } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { stringify } from 'yaml';
import type { Experiment } from '../../../lib/client/index.ts';
import type { Split } from '../../../lib/domain/dataset.ts';
import { SETTING_NAMES } from '../../../lib/domain/spec.ts';
import { scoreNamesIn } from '../../../lib/metrics/descriptions.ts';
import { whole } from '../../../lib/platform/numbers.ts';
import { metricLabel } from '../../../lib/reports/cells.ts';
import { addressOf, datasetPath } from '../data/address.ts';
import { Copy } from '../parts/buttons.tsx';
import { Facts, Panel } from '../parts/layout.tsx';

function mono(text: string | null): ReactNode {
  return text ? <span className="mono">{text}</span> : null;
}

/** The result may be shared with another name of the same rows, so the name is the spec's. */
function data({ id, spec, provenance }: Experiment, split: Split): ReactNode {
  const name = split === 'test' ? spec.testDataset : spec.dataset;
  return (
    <>
      <Link href={addressOf(`${datasetPath(name)}/${split}`, { experiment: id })}>{name}</Link>
      <div>{mono(provenance[`${split}Data`]?.[split] ?? null)}</div>
    </>
  );
}

function served({ endpoint }: Experiment['provenance']): [string, ReactNode][] {
  if (!endpoint) return [];
  const tokens = (count: number | null): string => (count === null ? 'not reported' : whole(count));
  return [
    ['Served model', mono(endpoint.models.join(', ')) ?? 'not reported'],
    ['Requests', whole(endpoint.requests)],
    ['Prompt tokens', tokens(endpoint.promptTokens)],
    ['Completion tokens', tokens(endpoint.completionTokens)],
  ];
}

export function Provenance({ experiment }: { experiment: Experiment }): ReactNode {
  const { id, spec, provenance, scores } = experiment;
  const validated: [string, ReactNode][] = provenance.validationData
    ? [['Validation data', data(experiment, 'validation')]]
    : [];
  return (
    <div className="columns">
      <Stack>
        <Panel title="Sources">
          <Facts
            facts={[
              ['Experiment', mono(id)],
              ['Result', scores && (provenance.imported ? 'imported from an archive' : 'computed here')],
              ['Training data', data(experiment, 'train')],
              ...validated,
              ['Test data', data(experiment, 'test')],
              ['Model revision', mono(provenance.modelRevision)],
              ...served(provenance),
              ['Code version', mono(provenance.codeVersion)],
              ['Engine version', provenance.engineVersion],
              ['Computed with', provenance.engine],
              ['Device', provenance.device],
              ['Training key', mono(provenance.trainingKey)],
              ['Evaluation key', mono(provenance.evaluationKey)],
            ]}
          />
        </Panel>
        {scores && (
          <Panel title="Metric signatures">
            <Facts
              facts={scoreNamesIn([scores])
                .filter((name) => scores[name])
                .map((metric) => [metricLabel(metric, [{ spec }]), mono(scores[metric]!.signature)])}
            />
          </Panel>
        )}
      </Stack>
      <Panel
        title="Resolved settings"
        actions={<Copy label="Copy as a sweep" text={() => stringify({ base: spec })} />}
      >
        <Facts facts={SETTING_NAMES.map((name) => [name, spec[name]])} />
      </Panel>
    </div>
  );
}
