import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll } from 'vitest';
import { DEFAULTS } from '../../../lib/domain/spec.ts';
import { folderFiles } from '../../../lib/models/checkpoints/files.ts';
import { readUnweighted } from '../../../lib/models/pretrained/unweighted.ts';
import { PromptEncoder } from '../../../lib/models/prompts/encoder.ts';
import { openPrompting } from '../../../lib/models/prompts/open.ts';
import { modelFixture, sampleExamples } from '../../support/models.ts';

const root = mkdtempSync(join(tmpdir(), 'verbalab-prompts-'));
afterAll(() => rmSync(root, { recursive: true }));

/** A tiny model with some files replaced. A function changes what a JSON file holds. */
export function variantOf(model: string, files: Record<string, string | ((json: any) => object)>) {
  const folder = mkdtempSync(join(root, `${model}-`));
  cpSync(modelFixture(model), folder, { recursive: true });
  for (const [name, change] of Object.entries(files)) {
    const path = join(folder, name);
    writeFileSync(
      path,
      typeof change === 'string' ? change : JSON.stringify(change(JSON.parse(readFileSync(path, 'utf8')))),
    );
  }
  return folder;
}

export async function openEncoder(model, settings = {}, examples?) {
  const recipe = { ...DEFAULTS, ...settings };
  const format = await readUnweighted(typeof model === 'string' ? folderFiles(model) : model, {
    prompted: true,
  });
  const prompting = await openPrompting(
    { recipe, examples: examples ?? sampleExamples(recipe.masking) },
    format,
  );
  return { ...format, prompting, encoder: new PromptEncoder(format, prompting) };
}
