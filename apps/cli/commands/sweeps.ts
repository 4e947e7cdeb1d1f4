import { Argument, Option, type Command } from 'commander';
import {
  allItems,
  type Client,
  type Status,
  type SweepState,
  type SweepSummary,
} from '../../../lib/client/index.ts';
import { describeCounts, describeOutlook, describeTally } from '../../../lib/client/wording.ts';
import { statusSchema } from '../../../lib/domain/status.ts';
import { MODEL_METRIC_NAMES, type ModelMetricName } from '../../../lib/metrics/model-metrics.ts';
import { InvalidInputError } from '../../../lib/platform/errors.ts';
import type { MetricsRequest } from '../../../lib/protocol/sweeps.ts';
import { clientCommand, withClient, type ServerOptions, connected } from '../connection.ts';
import { describeExperiment, describeExperiments } from '../describe.ts';
import { interruption } from '../exit.ts';
import { wholeNumber } from '../input.ts';
import { withEngineOption, withTrainingOptions, type WorkerOptions } from '../local-worker.ts';
import { columns, printEither } from '../output.ts';
import { seeThrough } from '../report.ts';
import { describeScoringFailures } from '../scorings.ts';
import { sweepIdOf } from '../sweep-names.ts';

function describeSweeps(sweeps: SweepSummary[]): string {
  if (sweeps.length === 0) return 'No sweeps.';
  const rows = sweeps.map((sweep) => {
    const submitted = sweep.createdAt.slice(0, 16).replace('T', ' ');
    return [
      sweep.id,
      sweep.name,
      sweep.status,
      describeTally(sweep),
      sweep.owner,
      submitted,
      sweep.tags.join(', '),
    ];
  });
  const tags = sweeps.some((sweep) => sweep.tags.length > 0) ? 'tags' : '';
  return columns([['id', 'name', 'status', 'experiments', 'owner', 'submitted (UTC)', tags], ...rows]);
}

function describeSweep(sweep: SweepState): string {
  const { id, name, tags, note, status, counts, waitingReason, warnings } = sweep;
  return [
    `${id} (${name}) ${status}: ${describeTally(sweep)}`,
    describeCounts(counts),
    tags.length > 0 && `tags: ${tags.join(', ')}`,
    note && `note: ${note.replaceAll(/\r?\n/g, '\n      ')}`,
    describeOutlook(sweep),
    waitingReason && `waiting: ${waitingReason}`,
    ...warnings.map((warning) => `warning: ${warning}`),
    ...describeScoringFailures(sweep),
  ]
    .filter(Boolean)
    .join('\n');
}

async function list(
  client: Client,
  sweep: string | undefined,
  options: ServerOptions & { status?: Status; tag?: string },
): Promise<void> {
  const { status, tag } = options;
  if (!sweep)
    return printEither(
      options,
      await allItems((page) => client.listSweeps({ ...page, status, tag })),
      describeSweeps,
    );
  if (tag !== undefined) throw new InvalidInputError('--tag chooses among sweeps; give it without a sweep');
  const sweepId = await sweepIdOf(client, sweep);
  printEither(
    options,
    await allItems((page) => client.listExperiments(sweepId, { ...page, status })),
    describeExperiments,
  );
}

async function showExperiment(client: Client, id: string, options: ServerOptions): Promise<void> {
  const [experiment, curves] = await Promise.all([client.getExperiment(id), client.getCurves(id)]);
  printEither(options, { ...experiment, curves }, describeExperiment);
}

interface LabelOptions extends ServerOptions {
  name?: string;
  tag?: string[];
  untag?: string[];
  note?: string;
}

async function changedTags(
  client: Client,
  id: string,
  { tag = [], untag = [] }: LabelOptions,
): Promise<string[]> {
  const { tags } = await client.getSweep(id);
  const absent = untag.find((one) => !tags.includes(one));
  if (absent !== undefined) {
    const own = tags.length > 0 ? `its tags are ${tags.join(', ')}` : 'it has none';
    throw new InvalidInputError(`${id} has no tag ${JSON.stringify(absent)}; ${own}`);
  }
  return [...new Set([...tags.filter((one) => !untag.includes(one)), ...tag])];
}

async function label(client: Client, sweep: string, options: LabelOptions): Promise<void> {
  const { name, note, tag, untag } = options;
  if ((name ?? note ?? tag ?? untag) === undefined)
    throw new InvalidInputError('give --name, --tag, --untag or --note');
  const id = await sweepIdOf(client, sweep, { changes: true });
  const tags = (tag ?? untag) && (await changedTags(client, id, options));
  printEither(options, await client.updateSweep(id, { name, tags, note }), describeSweep);
}

interface MetricsOptions extends WorkerOptions, Omit<MetricsRequest, 'metrics'> {
  detach?: boolean;
}

function addMetrics(sweep: string, metrics: ModelMetricName[], options: MetricsOptions): Promise<void> {
  const { bertScoreModel, bertScoreLayer } = options;
  return withClient(options, async (client) => {
    const id = await sweepIdOf(client, sweep, { changes: true });
    const changed = await client.addMetrics(id, { metrics, bertScoreModel, bertScoreLayer });
    if (options.detach) printEither(options, changed, describeSweep);
    else await seeThrough(client, changed, options, interruption());
  });
}

const repeated = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export function registerSweeps(program: Command): void {
  clientCommand(
    program,
    'list [sweep]',
    'list the sweeps, or the experiments of one',
    'list',
    'list --tag paper',
    'list SWEEP --status failed',
  )
    .addOption(new Option('--status <status>', 'only those with this status').choices(statusSchema.options))
    .option('--tag <tag>', 'only the sweeps with this tag')
    .action(connected(list));

  clientCommand(
    program,
    'show <id>',
    'show a sweep, or an experiment with its scores and provenance',
    'show EXPERIMENT --json',
  ).action((id: string, options: ServerOptions) =>
    withClient(options, async (client) => {
      if (id.startsWith('ex_')) await showExperiment(client, id, options);
      else printEither(options, await client.getSweep(await sweepIdOf(client, id)), describeSweep);
    }),
  );

  withTrainingOptions(
    clientCommand(
      program,
      'watch <sweep>',
      'follow a sweep to its end and print its tables',
      'watch SWEEP && echo succeeded',
    ),
  ).action((id: string, options: WorkerOptions) =>
    withClient(options, async (client) =>
      seeThrough(client, await client.getSweep(await sweepIdOf(client, id)), options, interruption()),
    ),
  );

  withEngineOption(
    clientCommand(
      program,
      'metrics <sweep>',
      "score a sweep's stored predictions with more metrics, and print its tables",
      'metrics SWEEP entailment',
      'metrics SWEEP bertScore --bert-score-model roberta-base',
    ),
  )
    .addArgument(new Argument('<metrics...>', 'those to add').choices(MODEL_METRIC_NAMES))
    .option('--bert-score-model <model>', 'the encoder: a hub id, or a folder under an allowed root')
    .option('--bert-score-layer <number>', 'the layer of it that is compared', wholeNumber)
    .option('--detach', 'ask for them and exit')
    .action(addMetrics);

  clientCommand(
    program,
    'label <sweep>',
    'rename, tag or annotate a sweep',
    'label SWEEP --name masking-2 --tag paper --untag draft',
    'label SWEEP --note "Table 2 of the paper"',
  )
    .option('--name <name>', 'a new name')
    .option('--tag <tag>', 'add a tag; may be repeated', repeated)
    .option('--untag <tag>', 'remove a tag; may be repeated', repeated)
    .option('--note <text>', 'in place of its note; an empty one removes it')
    .action(connected(label));

  const change = (method: 'cancelSweep' | 'retrySweep') => (sweep: string, options: ServerOptions) =>
    withClient(options, async (client) => {
      const id = await sweepIdOf(client, sweep, { changes: true });
      printEither(options, await client[method](id), describeSweep);
    });

  clientCommand(
    program,
    'cancel <sweep>',
    'cancel the unfinished experiments and scores of a sweep',
    'cancel SWEEP',
  ).action(change('cancelSweep'));

  clientCommand(
    program,
    'retry <sweep>',
    'queue its failed and cancelled experiments and scores again',
    'retry SWEEP && verbalab watch SWEEP',
  ).action(change('retrySweep'));

  clientCommand(
    program,
    'delete <sweep>',
    'delete a sweep, and the results and weights that no other uses',
    'delete SWEEP',
  ).action((sweep: string, options: ServerOptions) =>
    withClient(options, async (client) => {
      const id = await sweepIdOf(client, sweep, { changes: true });
      await client.deleteSweep(id);
      printEither(options, { id, deleted: true }, () => `Deleted ${id}`);
    }),
  );
}
