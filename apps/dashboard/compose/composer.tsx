import { Box } from '@mantine/core';
import { randomId, useDebouncedValue } from '@mantine/hooks';
import { skipToken, useMutation, useQuery } from '@tanstack/react-query';
import { useMemo, type ReactNode } from 'react';
import { navigate } from 'wouter/use-browser-location';
import { isTransient } from '../../../lib/client/index.ts';
import { api } from '../data/session.ts';
import { SubmitButton } from '../parts/inputs.tsx';
import { Panel } from '../parts/layout.tsx';
import { Empty, Failure, Loaded } from '../parts/states.tsx';
import { unchanged } from '../uploads/draft.ts';
import { Plan } from './plan.tsx';

const PLAN_AFTER_MS = 400;

type Source = string | File;

interface Request {
  source: Source | null;
  encoding: string | undefined;
  /** A second try after a lost answer finds the sweep of the first. */
  idempotencyKey: string;
}

const bodyOf = async (source: Source): Promise<Source> =>
  source instanceof File ? unchanged(source) : source;

interface ComposerProps {
  source: Source | null;
  encoding?: string;
  /** Shown while there is no source. */
  hint: string;
  /** A field holds text that joins the source as the focus leaves it. */
  isTyping?: boolean;
  onSubmitted?: () => void;
  children: (error: Error | null) => ReactNode;
}

/** Submit sends what has been typed, without waiting for its dry run. It is barred only for what was refused. */
export function Composer({
  source,
  encoding,
  hint,
  isTyping,
  onSubmitted,
  children,
}: ComposerProps): ReactNode {
  const request = useMemo<Request>(
    () => ({ source, encoding, idempotencyKey: randomId('') + randomId('') }),
    [source, encoding],
  );
  const [planned] = useDebouncedValue(request, PLAN_AFTER_MS);
  const plan = useQuery({
    queryKey: ['plan', planned.idempotencyKey],
    queryFn: planned.source
      ? async () => api().dryRun(await bodyOf(planned.source!), { encoding: planned.encoding })
      : skipToken,
    refetchOnWindowFocus: false,
    gcTime: 0,
  });
  const submit = useMutation({
    mutationFn: async ({ source: sweep, ...options }: Request) =>
      api().submitSweep(await bodyOf(sweep!), options),
    onSuccess: ({ id }) => {
      onSubmitted?.();
      navigate(`/sweeps/${id}`);
    },
  });
  const refusal = planned === request && !isTransient(plan.error) ? plan.error : null;
  const failure = submit.variables === request ? submit.error : null;
  return (
    <div className="columns">
      <Panel>{children(plan.error ?? failure)}</Panel>
      <Panel
        title="Dry run"
        actions={
          <SubmitButton
            disabled={!isTyping && (!source || refusal !== null)}
            loading={submit.isPending}
            onSubmit={() => source && submit.mutate(request)}
          >
            Submit sweep
          </SubmitButton>
        }
      >
        <Failure error={refusal?.message === failure?.message ? null : failure} />
        {/* A page that grows shorter scrolls, and would move Submit from under the pointer. */}
        <Box mih="14rem">
          {planned.source ? (
            <Loaded query={plan} waiting="Planning…">
              {(data) => <Plan plan={data} />}
            </Loaded>
          ) : (
            <Empty title="Nothing to plan yet">{hint}</Empty>
          )}
        </Box>
      </Panel>
    </div>
  );
}
