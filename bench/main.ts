import { availableParallelism, cpus } from 'node:os';
import { basename } from 'node:path';
import { Argument, Command, InvalidArgumentError, Option } from 'commander';
import { ENGINE_HELP, engineChoice, enginesFor } from '../lib/engine/runtime/engines.ts';
import { listGpus } from '../lib/engine/runtime/gpus.ts';
import { type BenchOptions, describe, type Figure, isForCard, PEERS } from './figures.ts';
import { decoding } from './suites/decoding.ts';
import { lora, prompted } from './suites/language.ts';
import { bertScore, entailment } from './suites/meaning.ts';
import { metrics } from './suites/metrics.ts';
import { cell, pickup, scaling, sharing, sweep } from './suites/product.ts';
import { loraProfile, memory, overhead, profile } from './suites/step.ts';
import { masked, settings, unmasked } from './suites/training.ts';

const SUITES = {
  masked,
  unmasked,
  decoding,
  lora,
  prompted,
  metrics,
  bertScore,
  entailment,
  pickup,
  overhead,
  settings,
  profile,
  loraProfile,
  sweep,
  scaling,
  memory,
  cell,
  sharing,
};

/** They would take hours on a CPU. */
const FOR_CARDS = ['cell', 'sharing'];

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
  .option('--model <name>', 'a T5 or BART on the hub, or in a folder', 't5-small')
  .option('--language-model <name>', 'a decoder-only one, for lora and prompted', 'smollm2-135m-instruct')
  .option('--bert-score-model <name>', 'for bertScore', 'roberta-large')
  .option(
    '--rows <count>',
    "at most so many for prompted, bertScore and entailment, and in lora's batches",
    positive,
  )
  .option('--rounds <count>', 'timed rounds of each contestant', positive)
  .option('--threads <count>', 'for every contestant', positive, availableParallelism())
  .addOption(new Option('--device <device>').choices(['cpu', 'cuda']).default('cpu'))
  .option('--engine <name>', ENGINE_HELP)
  .addOption(
    new Option('--precision <precision>', 'for every contestant')
      .choices(['fp32', 'tf32', 'bf16'])
      .default('fp32'),
  )
  .addOption(
    new Option('--against <peers...>', 'in training; all are in memory at once')
      .choices(PEERS)
      .default(PEERS),
  )
  .option('--no-compile', 'run the tuned PyTorch without torch.compile, which takes minutes to start')
  .option('--no-ctranslate', 'decode without CTranslate2, where it is not installed')
  .option('--rehearsal', 'do what would be done on a card, at a size that only shows that it works')
  .option('--archive <file>', 'for the results of the cell suite')
  .option('--json', 'print JSON')
  .action(async (named: SuiteName[], given: BenchOptions & { json?: boolean }) => {
    const [engine] = enginesFor(engineChoice(given.engine), given.device === 'cuda' ? 'gpu' : 'cpu');
    const options = { ...given, engine };
    const { threads, device, precision, rehearsal = false } = options;
    const gpu = device === 'cuda' ? (await listGpus())[0]?.name : undefined;
    const machine = { cpu: cpus()[0]?.model, gpu, threads, device, engine, precision, rehearsal };
    const show = options.json ? console.error : console.log;
    const suites: Partial<Record<SuiteName, Figure[]>> = {};
    show(`${machine.cpu}, ${threads} threads, on ${gpu ?? device} with ${engine} in ${precision}`);
    const all = (Object.keys(SUITES) as SuiteName[]).filter(
      (name) => isForCard(options) || !FOR_CARDS.includes(name),
    );
    for (const name of named.length > 0 ? named : all) {
      show(`\n${name}`);
      const shortened = (found: Figure): Figure => ({
        ...found,
        name: [options.model, options.languageModel].reduce(
          (text, model) => text.replace(model, basename(model)),
          found.name,
        ),
      });
      suites[name] = (await SUITES[name](options)).map(shortened);
      for (const figure of suites[name]) show(`  ${describe(figure)}`);
    }
    if (options.json) console.log(JSON.stringify({ machine, suites }, null, 2));
  })
  .parseAsync();
