import { builtinVersion } from '../../datasets/builtin.ts';
import type { Experiment } from '../../domain/experiment.ts';
import { ENGINE_VERSION } from '../../domain/plan.ts';
import { CODE_VERSION } from '../../platform/version.ts';
import type { Check } from './check.ts';

type Cause = string | false;
type Attempt = Experiment['attempts'][number];

/** A CPU's description ends in its threads. */
const THREADS = /, (\d+) threads?$/;

function ofAnyStage({ provenance }: Experiment): Cause[] {
  const { imported, codeVersion, trainData, testData } = provenance;
  const changed = (data: typeof testData, split: 'train' | 'test'): Cause =>
    data.origin === 'builtin' &&
    builtinVersion(data.name)?.[split] !== data[split] &&
    `data: this release has other rows for the ${split} split of ${data.name}`;
  return [
    imported && 'import: the result came in an archive, which is only as sound as its source',
    codeVersion !== null &&
      codeVersion !== CODE_VERSION &&
      `code: it ran under verbalab ${codeVersion}, and this is ${CODE_VERSION}`,
    changed(trainData, 'train'),
    changed(testData, 'test'),
  ];
}

function ofMachine({ device, engine }: Attempt, here: NonNullable<Check['ranOn']>): Cause[] {
  const [then, now] = [device!, here.device].map((text) => ({
    name: text.replace(THREADS, ''),
    threads: THREADS.exec(text)?.[1],
  }));
  return [
    engine !== here.engine &&
      `engine: it ran with ${engine ?? 'one that was not recorded'}, and now with ${here.engine ?? 'none'}`,
    then!.name !== now!.name && `device: it ran on ${then!.name}, and now on ${now!.name}`,
    Boolean(then!.threads && now!.threads) &&
      then!.threads !== now!.threads &&
      `threads: it ran with ${then!.threads}, and now with ${now!.threads}; try --threads ${then!.threads}`,
  ];
}

function ofTraining(attempts: Attempt[]): Cause[] {
  return attempts.flatMap(({ number, resumedFromStep, error, device }) => [
    resumedFromStep !== null &&
      `resumed: attempt ${number} went on from step ${resumedFromStep}, ` +
        "which gives an unbroken run's bits only on the same engine, device and threads",
    error?.kind === 'out-of-memory' &&
      `memory: attempt ${number} ran out of it, and a batch that is split adds up in another order`,
    device!.startsWith('cuda') && 'device: a GPU does not add in the same order in every run',
  ]);
}

/**
 * What in the provenance could explain that a stage differs. `revisionHere` is that of a model which is part of the
 * code, and so cannot be had as it was.
 */
export function causesOf(
  experiment: Experiment,
  { stage, ranOn }: Check,
  revisionHere?: string | null,
): string[] {
  const { spec, provenance } = experiment;
  const { engineVersion, modelRevision } = provenance;
  const causes = ofAnyStage(experiment);
  if (ranOn) {
    const attempts = experiment.attempts.filter(
      ({ device, trains }) => device !== null && (trains || stage !== 'train'),
    );
    const machines = attempts.flatMap((attempt) => ofMachine(attempt, ranOn));
    causes.push(
      engineVersion !== ENGINE_VERSION &&
        `code: its engine version is ${engineVersion}, and this release has ${ENGINE_VERSION}`,
      modelRevision === null && 'model revision: none was recorded',
      Boolean(modelRevision && revisionHere) &&
        modelRevision !== revisionHere &&
        `model revision: it ran with ${modelRevision}, and this release has ${revisionHere}`,
      ...machines,
      spec.precision !== 'fp32' &&
        machines.some(Boolean) &&
        `precision: ${spec.precision} rounds otherwise from one device or engine to the next`,
      ...(stage === 'train' ? ofTraining(attempts) : []),
    );
  }
  return [...new Set(causes.filter((cause) => cause !== false))];
}
