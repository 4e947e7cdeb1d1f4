import { type EndpointVersion, isEndpoint } from '../../domain/endpoint.ts';
import { InvalidInputError } from '../../platform/errors.ts';
import { guessOrList, nearest } from '../../platform/guess.ts';
import { type ModelFamily, type ModelIdentity, NO_TRAINING } from '../family.ts';
import { readEndpoints } from './config.ts';

function unknown(model: string, known: readonly EndpointVersion[]): Error {
  const names = [...new Set(known.map((one) => one.model))];
  const hint =
    names.length > 0
      ? guessOrList(nearest(model, names), names)
      : '. Name it in a YAML file, and give that as VERBALAB_ENDPOINTS to a worker or to the server';
  return new InvalidInputError(`no running worker has the endpoint ${JSON.stringify(model)}${hint}`);
}

/** This process's own file goes before what workers have `announced`, which is a moment older. */
export async function identifyEndpoint(
  model: string,
  announced: readonly EndpointVersion[] = [],
): Promise<ModelIdentity> {
  const own = await readEndpoints();
  const known = own.some((one) => one.model === model) ? own : announced;
  const revisions = [...new Set(known.filter((one) => one.model === model).map((one) => one.revision))];
  const [revision] = revisions;
  if (revision === undefined) throw unknown(model, [...own, ...announced]);
  if (revisions.length > 1) {
    throw new InvalidInputError(
      `the running workers take ${model} for different models: ${revisions.join(', ')}; give them the same VERBALAB_ENDPOINTS`,
    );
  }
  return { canonicalName: model, revision, parameters: 0, defaults: NO_TRAINING };
}

/** A model behind a server that speaks OpenAI's chat protocol. */
export const endpointFamily: ModelFamily = {
  names: [],
  accepts: isEndpoint,
  identify: (model) => identifyEndpoint(model),
  open: async (options) => (await import('./open.ts')).openEndpoint(options),
};
