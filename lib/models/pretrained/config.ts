import { InvalidInputError } from '../../platform/errors.ts';
import { PRETRAINED_FAMILIES } from '../registry.ts';
import type { Blueprint, PretrainedFamily } from './blueprint.ts';

/** Such a checkpoint would load, with its embeddings for an output layer that it never trained. */
const OTHER_TASK = /For(SequenceClassification|TokenClassification|QuestionAnswering)$/;

/** From the content of a checkpoint's config.json. */
export function readConfig(
  json: Record<string, unknown>,
  model: string,
): { family: PretrainedFamily; blueprint: Blueprint } {
  const family = PRETRAINED_FAMILIES.find(({ modelType }) => modelType === json.model_type);
  const classes = [json.architectures].flat().filter((name) => typeof name === 'string');
  if (!family) {
    const kind =
      typeof json.model_type === 'string' ? `is a ${json.model_type} model` : 'names no model_type';
    const named = classes.length > 0 ? ` (${classes.join(', ')})` : '';
    const known = new Intl.ListFormat('en-GB').format(PRETRAINED_FAMILIES.flatMap(({ titles }) => titles));
    throw new InvalidInputError(`${model} ${kind}${named}; only ${known} checkpoints can be run`);
  }
  if (json.quantization_config) {
    throw new InvalidInputError(`${model} has a quantization_config; use its weights in F32, F16 or BF16`);
  }
  const parsed = family.blueprint.safeParse(json);
  const otherTask = classes.find((name) => OTHER_TASK.test(name));
  if (parsed.data?.decoderOnly && otherTask)
    throw new InvalidInputError(`${model} is a ${otherTask}, which writes no text`);
  if (parsed.success) return { family, blueprint: parsed.data };
  const problems = parsed.error.issues.map((issue) => `${issue.path.join('.')}: ${issue.message}`);
  throw new InvalidInputError(`the config.json of ${model} cannot be used: ${problems.join('; ')}`);
}
