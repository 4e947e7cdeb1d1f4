// How lists name an experiment, in the dashboard and on the command line.
import type { Experiment } from '../domain/experiment.ts';
import { defaultOf, namesWhere, SETTING_NAMES, type SettingName, type Spec } from '../domain/spec.ts';
import { isUploaded } from '../domain/upload.ts';
import { distinguishing, labelOf } from './wording.ts';

type Named = Pick<Experiment, 'spec' | 'provenance'>;

/** A word that joins a name only where experiments of one kind differ in it. */
interface Trait {
  kind: (spec: Spec) => string;
  word: (experiment: Named) => string | null;
}

const RECIPE = namesWhere(({ defaultFrom }) => defaultFrom === 'model');

const hashed = (name: string, hash: string | null | undefined): string | null =>
  hash ? `${name}@${hash.slice(0, 8)}` : null;

/** What one name may stand for at different times. */
const VERSIONS: Trait[] = [
  { kind: ({ dataset }) => dataset, word: ({ provenance }) => hashed('train', provenance.trainData.train) },
  {
    kind: ({ dataset }) => dataset,
    word: ({ provenance }) => hashed('validation', provenance.validationData?.validation),
  },
  {
    kind: ({ testDataset }) => testDataset,
    word: ({ provenance }) => hashed('test', provenance.testData.test),
  },
  {
    // Predictions are uploaded for each test set and seed.
    kind: ({ model, testDataset, seed }) => (isUploaded(model) ? `${model} ${testDataset} ${seed}` : model),
    word: ({ provenance }) => hashed('revision', provenance.modelRevision),
  },
];

/** Gives the trait's word for those of the experiments that it tells apart. */
function telling(experiments: Named[], { kind, word }: Trait): Trait['word'] {
  const words = new Map<string, Set<string>>();
  for (const experiment of experiments) {
    const [key, said] = [kind(experiment.spec), word(experiment)];
    if (said) words.set(key, (words.get(key) ?? new Set<string>()).add(said));
  }
  return (experiment) => ((words.get(kind(experiment.spec))?.size ?? 0) > 1 ? word(experiment) : null);
}

/** Masking is what most comparisons are about, so it is said even at its default. */
function changedIn(spec: Spec): SettingName[] {
  return SETTING_NAMES.filter((name) => name === 'masking' || spec[name] !== defaultOf(name, spec));
}

/** A folder goes by its last part. */
export function shortModel(model: string): string {
  return model.startsWith('/') ? model.replace(/^.*\/(?=.)/, '') : model;
}

/**
 * Names each experiment by its sweep's axes, and by whatever else tells it from the others. Across sweeps there are
 * no axes, and a name holds what was not left at its default.
 */
export function namer(experiments: Named[], axes?: SettingName[]): (experiment: Named) => string {
  const specs = experiments.map(({ spec }) => spec);
  const differing = specs.length > 1 || !axes?.length ? distinguishing(specs) : [];
  // Each model comes with a recipe of its own, which says nothing until the model is also run with another.
  const recipe = new Map(
    RECIPE.map((name) => [
      name,
      telling(experiments, { kind: ({ model }) => model, word: ({ spec }) => String(spec[name]) }),
    ]),
  );
  const wholeModel = telling(experiments, {
    kind: ({ model }) => shortModel(model),
    word: ({ spec }) => spec.model,
  });
  const versions = VERSIONS.map((trait) => telling(experiments, trait));
  return (experiment) => {
    const { spec } = experiment;
    const stated = axes ? differing : changedIn(spec);
    const names = SETTING_NAMES.filter(
      (name) =>
        axes?.includes(name) || (recipe.has(name) ? recipe.get(name)!(experiment) : stated.includes(name)),
    );
    const label = labelOf({ ...spec, model: wholeModel(experiment) ?? shortModel(spec.model) }, names);
    return [label, ...versions.map((version) => version(experiment))].filter(Boolean).join(' ');
  };
}
