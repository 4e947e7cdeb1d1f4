// Four uploaded systems on a test set whose third row has no sentence, so that places and rows differ.
import type { Site } from './server.ts';

const CITIES = 'Accra Bern Cairo Doha Quito Lima Oslo Riga Suva Baku Kyiv Apia Rome'.split(' ');
const UNSCORED = 2;

export const ROWS = CITIES.length - 1;

const WRITERS: Record<string, (city: string, at: number) => string> = {
  exact: (city, at) => `The capital of land ${at} is ${city}.`,
  often: (city, at) => (at % 3 ? `The capital of land ${at} is ${city}.` : `${city} is its capital.`),
  seldom: (city, at) => (at % 3 ? `It is ${city}.` : `The capital of land ${at} is ${city}.`),
  bare: (city, at) => (at % 2 ? city : `capital ${city} is`),
};

export const sweepOf = (dataset: string, systems = Object.keys(WRITERS)) => ({
  base: { dataset },
  grid: { model: systems.map((name) => `uploaded:${name}`) },
});

/** The results are the dataset's own, since its name is in every question. */
export async function uploadSystems(site: Pick<Site, 'client' | 'run'>, dataset: string) {
  const rows = CITIES.map(
    (city, at) =>
      `What is ${dataset} capital ${at}?,${city},${at === UNSCORED ? '' : WRITERS.exact!(city, at)}`,
  );
  await site.client.uploadSplit(dataset, 'train', 'question,answer,sentence\nWhere?,Graz,It is in Graz.');
  await site.client.uploadSplit(dataset, 'test', ['question,answer,sentence', ...rows].join('\n'));
  for (const [name, write] of Object.entries(WRITERS))
    await site.client.uploadPredictions(name, dataset, `${CITIES.map(write).join('\n')}\n`);
  const { id, experiments } = await site.run(sweepOf(dataset));
  return { id, ids: experiments.map((one) => one.id) as [string, string, string, string] };
}

/** Model-labelled, by a rule: longer is better, and a strict rater takes a point off some. */
export function ratingOf(output: string, strict = false) {
  const rating = Math.min(5, output.split(' ').length);
  return strict && output.length % 3 === 0 ? Math.max(1, rating - 1) : rating;
}

export const sparse = (given: Record<number, number>) =>
  Array.from({ length: ROWS }, (_, at) => given[at] ?? null);
