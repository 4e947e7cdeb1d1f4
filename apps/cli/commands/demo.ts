import type { Command } from 'commander';
import { ApiError, type Client, type SweepFile } from '../../../lib/client/index.ts';
import { hubFiles, modelFileList } from '../../../lib/models/checkpoints/files.ts';
import { parseHubName } from '../../../lib/models/pretrained/names.ts';
import { UnavailableError } from '../../../lib/platform/errors.ts';
import { packagePath } from '../../../lib/platform/paths.ts';
import { withClient } from '../connection.ts';
import { interruption } from '../exit.ts';
import { withEngineOption, type WorkerOptions } from '../local-worker.ts';
import { allowFolder } from '../model-folder.ts';
import { note, withExamples } from '../output.ts';
import { seeThrough } from '../report.ts';
import { loadSweep, startSweep } from './run.ts';

/** The sample set is small, so it takes more epochs for as many steps. */
const ON_SAMPLE = { dataset: 'sample', trainFraction: 1, epochs: 10 };

async function withReachableData(client: Client, sweep: SweepFile): Promise<SweepFile> {
  try {
    await client.getDataset(sweep.base!.dataset!);
    return sweep;
  } catch (error) {
    if (!(error instanceof ApiError) || error.status !== 503) throw error;
    note(
      'VQuAnDa cannot be fetched, so the demo uses "sample", a small model-written set that ships with verbalab.',
    );
    return { ...sweep, base: { ...sweep.base, ...ON_SAMPLE } };
  }
}

/** Fetched here, so that a hub out of reach is reported at once and not after a worker's retries. */
async function fetchModel(model: string): Promise<void> {
  const name = parseHubName(model);
  if (!name?.pinned) return;
  const files = hubFiles(name.id, name.revision, note);
  try {
    await modelFileList(files);
  } catch (error) {
    if (!(error instanceof UnavailableError)) throw error;
    throw new UnavailableError(
      `${error.message}.\nFor the demo, this is enough: npm run demo -- --model FOLDER`,
    );
  }
}

export function registerDemo(program: Command): void {
  const command = withEngineOption(program.command('demo'))
    .description('fine-tune t5-small with and without masking, in a few minutes, and print the table')
    .option('--model <model>', 'another model, or a folder that holds one')
    .option('--json', 'print JSON')
    .action(async (options: WorkerOptions & { model?: string }) => {
      const demo = await loadSweep(packagePath('examples', 'demo.yaml'));
      if (options.model) demo.base!.model = allowFolder(options.model);
      await fetchModel(demo.base!.model!);
      await withClient(options, async (client) => {
        const sweep = await withReachableData(client, demo);
        const interrupted = interruption();
        await seeThrough(client, await startSweep(client, sweep), options, interrupted);
      });
    });
  withExamples(command, 'demo', 'demo --model ~/models/t5-small');
}
