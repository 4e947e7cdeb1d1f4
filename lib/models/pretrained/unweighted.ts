import { type ModelFiles, requiredFile, tokenizerFile } from '../checkpoints/files.ts';
import { parseJsonObject, readJson, readJsonText } from '../checkpoints/json-file.ts';
import { readSentencePiece } from '../checkpoints/sentencepiece.ts';
import type { Checkpoint } from './checkpoint.ts';
import { readConfig } from './config.ts';
import { MarkedTokenizer } from './tokenizer.ts';

export type Unweighted = Pick<Checkpoint, 'files' | 'blueprint' | 'configText' | 'tokenizer'>;

/** A decoder alone is always `prompted`, which is to say that its placeholders are plain text. */
export async function readUnweighted(files: ModelFiles, { prompted = false } = {}): Promise<Unweighted> {
  const configPath = await requiredFile(files, 'config.json');
  const configText = await readJsonText(configPath);
  const { blueprint } = readConfig(parseJsonObject(configText, configPath), files.name);
  const tokenizerPath = await tokenizerFile(files);
  const readTokenizer = tokenizerPath.endsWith('.json') ? readJson : readSentencePiece;
  const addsMarkers = !prompted && !blueprint.decoderOnly;
  const tokenizer = new MarkedTokenizer(await readTokenizer(tokenizerPath), files.name, { addsMarkers });
  return { files, blueprint, configText, tokenizer };
}
