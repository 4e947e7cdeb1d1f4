import { Button } from '@mantine/core';
import type { ReactNode } from 'react';
import { stringify } from 'yaml';
import type { SweepFile, SweepState } from '../../../lib/client/index.ts';
import { labelsIn, sweepSchema } from '../../../lib/domain/sweep.ts';
import { withField } from '../compose/document.ts';
import { editAsNewSweep } from '../compose/draft.ts';
import { useMay } from '../data/caller.ts';
import { Snippet } from '../parts/buttons.tsx';
import { Panel } from '../parts/layout.tsx';

/** The store keeps no order of keys. */
function yamlOf(file: SweepFile): string {
  const order = Object.fromEntries(Object.keys(sweepSchema.shape).map((key) => [key, undefined]));
  return stringify({ ...order, ...file });
}

/** The name and the tags as they are now. The note is of this sweep alone, unless it came with the file. */
function nextDraft({ definition, name, tags }: SweepState): string {
  const file = definition as SweepFile;
  const text = yamlOf(file);
  return withField(name === labelsIn(file).name ? text : withField(text, 'name', [name]), 'tags', tags);
}

export function Definition({ sweep }: { sweep: SweepState }): ReactNode {
  const may = useMay();
  return (
    <Panel
      title="The sweep as submitted"
      actions={
        may('write') && (
          <Button variant="default" size="xs" onClick={() => editAsNewSweep(nextDraft(sweep))}>
            Edit as a new sweep
          </Button>
        )
      }
    >
      <Snippet label="Copy YAML" text={yamlOf(sweep.definition as SweepFile)} />
    </Panel>
  );
}
