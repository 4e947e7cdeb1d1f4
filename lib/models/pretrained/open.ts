import { asksForPrompt } from '../../domain/prompt.ts';
import type { ModelFiles } from '../checkpoints/files.ts';
import { readManifest } from '../checkpoints/manifest.ts';
import type { OpenOptions } from '../family.ts';
import { openPrompting } from '../prompts/open.ts';
import { withAdapter } from './adapter.ts';
import { baseFiles, baseOf } from './base.ts';
import { type Checkpoint, readCheckpoint, withDropout } from './checkpoint.ts';
import { readFolder } from './saved-folder.ts';
import { PretrainedVerbalizer } from './verbalizer.ts';

async function checkpointFor({
  model,
  revision,
  recipe,
  weightsFolder,
  report,
}: OpenOptions): Promise<Checkpoint> {
  const findBase = (): Promise<ModelFiles> => baseFiles(baseOf(model, revision), report);
  if (weightsFolder) return (await readFolder(weightsFolder, findBase)).checkpoint;
  const prompted = asksForPrompt(recipe);
  const checkpoint = await readCheckpoint(await findBase(), { prompted });
  const resting = { ...checkpoint, base: baseOf(model, revision) };
  if (recipe.adapter === 'lora') return withAdapter(resting, recipe.loraRank, recipe);
  return recipe.epochs === 0 && (prompted || checkpoint.blueprint.decoderOnly) ? resting : checkpoint;
}

export async function open(options: OpenOptions): Promise<PretrainedVerbalizer> {
  // The model first: a wrong name should fail before an engine is downloaded.
  const checkpoint = withDropout(await checkpointFor(options), options.recipe.dropout);
  const { outputIds } = options.weightsFolder ? await readManifest(options.weightsFolder) : {};
  const prompting = await openPrompting(options, checkpoint);
  const verbalizer = new PretrainedVerbalizer(
    await options.backend(),
    checkpoint,
    options.recipe,
    options.report,
    prompting,
  );
  if (outputIds) verbalizer.network.classes.choose(outputIds as number[]);
  return verbalizer;
}
