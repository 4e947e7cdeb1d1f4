import type { Client, Experiment } from '../../../lib/client/index.ts';
import { describeProgress } from '../../../lib/client/wording.ts';
import type { Progress } from '../../../lib/domain/progress.ts';
import { causesOf } from '../../../lib/evaluation/verify/causes.ts';
import { STAGES, type Check, type Stage } from '../../../lib/evaluation/verify/check.ts';
import { NAMED_FAMILIES } from '../../../lib/models/registry.ts';
import { InvalidInputError } from '../../../lib/platform/errors.ts';
import type { ReplayerCalls, VerifierCalls } from '../../../lib/protocol/trainer/replay.ts';
import type { Display } from '../display.ts';
import { EXIT } from '../exit.ts';
import type { Role } from '../processes.ts';
import type { Verification } from './describe.ts';
import { Evidence } from './evidence.ts';
import { runStage, type Inquiry } from './stages.ts';

export interface Workshop {
  client: Client;
  replayer: Role;
  /** An empty folder. */
  scratch: string;
  display: Display;
}

function exitCodeOf(checks: Check[]): number {
  const differing = checks.find(({ outcome }) => outcome === 'differs');
  if (differing) return EXIT.differs[differing.stage];
  return checks.some(({ outcome }) => outcome === 'incomplete') ? EXIT.unverified : 0;
}

/** A checkpoint is fetched at its recorded revision, but these families are part of the code. */
async function revisionInCode({
  model,
  wordVectors,
}: Experiment['spec']): Promise<string | null | undefined> {
  const family = wordVectors === null ? NAMED_FAMILIES.find((one) => one.accepts(model)) : undefined;
  return (await family?.identify(model))?.revision;
}

export async function verify(
  id: string,
  asked: Inquiry['asked'],
  { client, replayer, scratch, display }: Workshop,
): Promise<Verification> {
  const experiment = await client.getExperiment(id);
  const { spec, status, rows, provenance } = experiment;
  if (status !== 'succeeded')
    throw new InvalidInputError(`the experiment ${id} has no result to verify: its status is ${status}`);

  let stage: Stage = 'score';
  const notify = (progress: Progress): void => {
    const { phase, step: done, total, message } = progress;
    const detail = describeProgress(progress);
    display.show(id, { done, total, label: stage, detail, stage: `${stage} ${phase} ${message}` });
  };
  const report = (message: string): void => notify({ phase: 'setup', step: 0, total: 0, message });
  const evidence = new Evidence(client, experiment, scratch, report);
  const calls: VerifierCalls = { fetchDataset: (hash) => evidence.datasetFile(hash), notify };
  const stored = { ...(await evidence.scored()), curves: await client.getCurves(id) };
  const inquiry = { evidence, stored, asked, replayer: replayer.connect<ReplayerCalls>(calls) };

  const checks: Check[] = [];
  for (stage of STAGES) {
    const check = await runStage(stage, inquiry);
    const causes = check.outcome === 'differs' ? causesOf(experiment, check, await revisionInCode(spec)) : [];
    checks.push({ ...check, causes });
  }
  return { id, spec, rows, provenance, checks, exitCode: exitCodeOf(checks) };
}
