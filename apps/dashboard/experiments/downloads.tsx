import { Button, Group } from '@mantine/core';
import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { DownloadName, Downloads, PredictionFilter } from '../../../lib/client/index.ts';
import { describePortion, savedName } from '../../../lib/reports/downloads.ts';
import { saveFile } from '../data/save.ts';
import { api } from '../data/session.ts';
import { Snippet } from '../parts/buttons.tsx';
import { Failure } from '../parts/states.tsx';

interface DownloadProps {
  id: string;
  filter: PredictionFilter;
  downloads: Downloads;
}

export function DownloadButtons({ id, filter, downloads }: DownloadProps): ReactNode {
  const { files, commands, rows, allRows } = downloads;
  const save = useMutation({
    mutationFn: async (file: DownloadName) =>
      saveFile(savedName(file, downloads), await (await api().download(id, file, filter)).blob()),
  });
  if (rows === 0) return <div className="dim">There is nothing to download until a prediction matches.</div>;
  return (
    <>
      <div>
        {rows === allRows
          ? 'Each file holds every prediction, in test order.'
          : `Each file holds only the ${describePortion(downloads)} that match, in test order, and says so in its name.`}
      </div>
      <Group gap="xs">
        {files.map((file) => (
          <Button
            key={file}
            variant="default"
            size="xs"
            loading={save.isPending && save.variables === file}
            onClick={() => save.mutate(file)}
          >
            {file}
          </Button>
        ))}
      </Group>
      <Failure error={save.error} />
      <div className="dim">
        Beside the text files, these commands print{' '}
        {rows === allRows ? 'the stored scores' : 'the scores of these rows alone'}.
      </div>
      <Snippet label="Copy commands" text={commands.join('\n')} />
    </>
  );
}
