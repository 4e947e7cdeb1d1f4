import { Button, Group, Loader, Stack, Text } from '@mantine/core';
import type { UseQueryResult } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import {
  ApiError,
  ConnectionError,
  isTransient,
  type Experiment,
  type Status,
} from '../../../lib/client/index.ts';

export function Loading({ children = 'Loading…' }: { children?: string }): ReactNode {
  return (
    <Group role="status" justify="center" gap="sm" py="xl" className="dim">
      <Loader size="xs" />
      {children}
    </Group>
  );
}

export function Empty({ title, children }: { title: string; children?: ReactNode }): ReactNode {
  return (
    <Stack align="center" gap={4} py="xl" ta="center">
      <Text fw={600}>{title}</Text>
      {children && (
        <Text c="dimmed" size="sm" maw="40rem">
          {children}
        </Text>
      )}
    </Stack>
  );
}

export function Warnings({ warnings }: { warnings: (string | null | undefined)[] }): ReactNode {
  const given = [...new Set(warnings)].filter(Boolean);
  if (given.length === 0) return null;
  return (
    <div role="note" className="notice warn">
      {given.map((warning) => (
        <div key={warning}>{warning}</div>
      ))}
    </div>
  );
}

function explain(error: Error): string {
  if (error instanceof ConnectionError) return 'The server does not answer. Is it running?';
  return error instanceof ApiError && error.status >= 500 && error.problem.requestId
    ? `${error.message} (request ${error.problem.requestId})`
    : error.message;
}

interface FailureProps {
  error: Error | null;
  retry?: () => void;
  retrying?: boolean;
}

export function Failure({ error, retry, retrying }: FailureProps): ReactNode {
  if (!error) return null;
  return (
    <Group role="alert" className="notice bad" justify="space-between" wrap="nowrap">
      {explain(error)}
      {retry && (
        <Button
          variant="default"
          size="compact-sm"
          flex="none"
          onClick={retry}
          rightSection={retrying && <Loader size={12} aria-hidden />}
        >
          Try again
        </Button>
      )}
    </Group>
  );
}

interface LoadedProps<Data> {
  query: UseQueryResult<Data>;
  waiting?: string;
  children: (data: Data) => ReactNode;
}

/** A query without data forgets its error at each new try, which would make the notice blink. */
function useLastingError({ error, isPending, errorUpdateCount }: UseQueryResult): Error | null {
  const [last, setLast] = useState(error);
  if (error && error !== last) setLast(error);
  return isPending && errorUpdateCount > 0 && isTransient(last) ? last : error;
}

/** What was loaded stays in view when a later refresh fails. */
export function Loaded<Data>({ query, waiting, children }: LoadedProps<Data>): ReactNode {
  const { data, isPending, refetch } = query;
  const error = useLastingError(query);
  return (
    <Stack>
      <Failure error={error} retry={() => void refetch()} retrying={query.isFetching} />
      {isPending && !error && <Loading>{waiting}</Loading>}
      {data !== undefined && children(data)}
    </Stack>
  );
}

type AnyStatus = Status | 'lost' | 'interrupted';

const TONES: Record<AnyStatus, string> = {
  queued: 'dim',
  running: 'active',
  succeeded: 'good',
  failed: 'bad',
  cancelled: 'dim',
  lost: 'warn',
  interrupted: 'warn',
};

export function StatusTag({ status }: { status: AnyStatus }): ReactNode {
  return <span className={`tag ${TONES[status]}`}>{status}</span>;
}

export function ExperimentTags({
  experiment: { status, provenance, warnings },
}: {
  experiment: Experiment;
}): ReactNode {
  return (
    <span>
      <StatusTag status={status} />{' '}
      {provenance.imported && (
        <span className="tag warn" title="The result came in an archive, and was not computed here">
          imported
        </span>
      )}{' '}
      {warnings.length > 0 && (
        <span className="tag warn" title={warnings.join('\n')}>
          looks mistaken
        </span>
      )}
    </span>
  );
}
