import { availableParallelism, cpus } from 'node:os';
import { Argument, Command, InvalidArgumentError, Option } from 'commander';
import { type BenchOptions, describe, type Figure, PEERS } from './figures.ts';
import { decoding } from './suites/decoding.ts';
import { metrics } from './suites/metrics.ts';
import { pickup, scaling, sweep } from './suites/product.ts';
import { memory, overhead, profile } from './suites/step.ts';
import { masked, settings, unmasked } from './suites/training.ts';

const SUITES = {
  masked,
  unmasked,
  decoding,
  metrics,
  pickup,
  overhead,
  settings,
  profile,
  sweep,
  scaling,
  memory,
};

type SuiteName = keyof typeof SUITES;

function positive(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('It must be a whole number above 0.');
  return Number(text);
}

await new Command('npm run bench --')
  .description(
    'Runs verbalab and its Python peers in turn. A figure is a median over rounds, with its range.',
  )
  .addArgument(new Argument('[suites...]', 'all unless named').choices(Object.keys(SUITES)))
  .option('--model <name>', 'a T5 or BART on the hub', 't5-small')
  .option('--rounds <count>', 'timed rounds of each contestant', positive)
  .option('--threads <count>', 'for every contestant', positive, availableParallelism())
  .addOption(new Option('--device <device>').choices(['cpu', 'cuda']).default('cpu'))
  .addOption(
    new Option('--against <peers...>', 'in training; all are in memory at once')
      .choices(PEERS)
      .default(PEERS),
  )
  .option('--no-compile', 'run the tuned PyTorch without torch.compile, which takes minutes to start')
  .option('--json', 'print JSON')
  .action(async (named: SuiteName[], options: BenchOptions & { json?: boolean }) => {
    const machine = { cpu: cpus()[0]?.model, threads: options.threads, device: options.device };
    const show = options.json ? console.error : console.log;
    const suites: Partial<Record<SuiteName, Figure[]>> = {};
    show(`${machine.cpu}, ${machine.threads} threads, on ${machine.device}`);
    for (const name of named.length > 0 ? named : (Object.keys(SUITES) as SuiteName[])) {
      show(`\n${name}`);
      suites[name] = await SUITES[name](options);
      for (const figure of suites[name]) show(`  ${describe(figure)}`);
    }
    if (options.json) console.log(JSON.stringify({ machine, suites }, null, 2));
  })
  .parseAsync();
