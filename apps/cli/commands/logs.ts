import { type Command, Option } from 'commander';
import { allItems, type Client } from '../../../lib/client/index.ts';
import { isUnfinished } from '../../../lib/domain/status.ts';
import { MODEL_METRIC_NAMES, type ModelMetricName } from '../../../lib/metrics/model-metrics.ts';
import { pause } from '../../../lib/platform/timing.ts';
import { clientCommand, type ServerOptions, connected } from '../connection.ts';
import { wholeNumber } from '../input.ts';
import { print } from '../output.ts';

interface LogOptions extends ServerOptions {
  follow?: boolean;
  attempt?: number;
  metric?: ModelMetricName;
}

async function printLog(client: Client, id: string, options: LogOptions): Promise<void> {
  const { follow, attempt, metric, json } = options;
  let after: number | undefined;
  for (;;) {
    // The status is read first: an experiment that had ended by then has its whole log in place.
    const experiment = await client.getExperiment(id);
    const status = metric
      ? experiment.scorings.find((one) => one.metric === metric)?.status
      : experiment.status;
    for (const line of await allItems((page) =>
      client.listLogLines(id, { ...page, attempt, metric, after }),
    )) {
      if (json) console.log(JSON.stringify(line));
      else print(`${line.at} #${line.attempt} ${line.level.padEnd(5)} ${line.message}`);
      after = line.id;
    }
    if (!follow || !isUnfinished(status)) return;
    await pause(1000);
  }
}

export function registerLogs(program: Command): void {
  clientCommand(
    program,
    'logs <experiment>',
    "print the log of an experiment's attempts",
    'logs EXPERIMENT --follow',
    'logs EXPERIMENT --metric entailment',
  )
    .option('-f, --follow', 'keep printing until the experiment ends')
    .option('--attempt <number>', 'only this attempt', wholeNumber)
    .addOption(new Option('--metric <name>', 'that of the work on this metric').choices(MODEL_METRIC_NAMES))
    .action(connected(printLog));
}
