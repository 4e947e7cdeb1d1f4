import { InvalidInputError } from '../platform/errors.ts';
import { guessOrStop, nearest } from '../platform/guess.ts';
import { endpointFamily } from './endpoint/index.ts';
import type { ModelFamily } from './family.ts';
import { anyPretrained } from './pretrained/index.ts';
import { NAMED_FAMILIES } from './registry.ts';

const FAMILIES = [...NAMED_FAMILIES, endpointFamily, anyPretrained];

export const MODEL_NAMES = FAMILIES.flatMap(({ names }) => names);

export function familyFor(model: string): ModelFamily {
  const family = FAMILIES.find((candidate) => candidate.accepts(model));
  if (family) return family;
  throw new InvalidInputError(
    `unknown model ${JSON.stringify(model)}${guessOrStop(nearest(model, MODEL_NAMES))} ` +
      `A model is a hub id (owner/name), the absolute path of a folder, endpoint:NAME, or one of: ${MODEL_NAMES.join(', ')}`,
  );
}
