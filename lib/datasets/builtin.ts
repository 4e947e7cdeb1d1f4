import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import type { OptionalField, MainSplit, DatasetVersion } from '../domain/dataset.ts';
import { packagePath } from '../platform/paths.ts';
import type { PinnedFile } from './download.ts';

export const BUILTIN_NAMES = ['vquanda', 'paraqa', 'vanilla', 'vanilla-sample', 'sample'] as const;

export type BuiltinName = (typeof BUILTIN_NAMES)[number];

export interface Builtin {
  credit: string;
  fields: readonly OptionalField[];
  /** Null for the set that ships with the package. */
  files: Record<MainSplit, PinnedFile> | null;
  /** Set where both splits come from one file: the share of its questions that is tested on. */
  testShare?: number;
  /** Its sentences have no capitals, which a dry run says before any download. */
  lowerCased?: true;
  authorsCorrected?: Record<MainSplit, PinnedFile>;
}

const GITHUB = 'https://raw.githubusercontent.com';
const VQUANDA = `${GITHUB}/AskNowQA/VQUANDA/4a4269b5093d81da9349aeddc238258be45f5f81/dataset`;
const PARAQA = `${GITHUB}/barshana-banerjee/ParaQA/979a02a8e1ccc2ae87eb7a33fdc555adee0eb554/dataset`;
const VANILLA = `${GITHUB}/Anonymous1911272/answerverbalization/df2fbf73ee7637e21b378f8c094d4a22b51ce8f1/data/VANiLLa`;

function pinSplits(
  folder: string,
  source: string,
  algorithm: PinnedFile['algorithm'],
  digests: Record<MainSplit, string>,
): Record<MainSplit, PinnedFile> {
  const pin = (split: MainSplit): PinnedFile => ({
    path: `${folder}/${split}.json`,
    url: `${source}/${split}.json`,
    algorithm,
    digest: digests[split],
  });
  return { train: pin('train'), test: pin('test') };
}

const VANILLA_SAMPLE: PinnedFile = {
  path: 'vanilla-sample/test.jsonl',
  url: null,
  algorithm: 'sha256',
  digest: 'bac01deb50f1e6031d850e5ff7fc6f9df5c64fc965ddf665652373575fa6ea7c',
};

export const BUILTINS: Record<BuiltinName, Builtin> = {
  vquanda: {
    credit: 'VQuAnDa (Kacupaj et al. 2020), CC BY 4.0',
    fields: ['query'],
    files: pinSplits('vquanda', VQUANDA, 'sha256', {
      train: 'e22585fd25a9d998eeec6f7a8426ec5c7665e81a9c388d8b47ec948c8eb9dc94',
      test: 'a9c996a45fa33d36404efadc7d7dd04d5d4a00e99f8ea2b7758192bcea3892e8',
    }),
  },
  paraqa: {
    credit: 'ParaQA (Kacupaj et al. 2021), CC BY 4.0',
    fields: ['query'],
    files: pinSplits('paraqa', PARAQA, 'sha256', {
      train: '413e4e04ce98f64fb644ece1ade729b6cef6cf2ddcf065450af2c4cca01e01d0',
      test: '6739862855b53b1f259c99866363d4ffafd9ebb213e00e60e64868a877f3310f',
    }),
  },
  vanilla: {
    credit: 'VANiLLa (Biswas et al. 2021), CC BY 4.0',
    fields: ['subject', 'relation'],
    files: pinSplits('vanilla', `${VANILLA}/raw`, 'git-blob-sha1', {
      train: 'f29cdbf5c30452afff9246af674f95a33ffc3b9b',
      test: '47981ed817a53db5bf40c9808b9bb9dba4fd0a66',
    }),
    lowerCased: true,
    authorsCorrected: pinSplits('vanilla-corrected', `${VANILLA}/corrected`, 'git-blob-sha1', {
      train: '59f4d265133ae08716e8a8f1f8f03e0bff395e1a',
      test: '446d83bff76b4d78ee7acf57121e01d6346a1e96',
    }),
  },
  'vanilla-sample': {
    credit: "Part of VANiLLa's test file (Biswas et al. 2021), CC BY 4.0",
    fields: ['subject', 'relation'],
    files: { train: VANILLA_SAMPLE, test: VANILLA_SAMPLE },
    testShare: 0.2,
    lowerCased: true,
  },
  sample: {
    credit: 'A small model-written sample that ships with verbalab; not a benchmark',
    fields: [],
    files: null,
  },
};

/** Part of every built-in hash. Raise it with any change to the rows that a pinned file gives. */
const READING_VERSION = 1;

export function isBuiltin(name: string): name is BuiltinName {
  return Object.hasOwn(BUILTINS, name);
}

export function readShipped(split: MainSplit): Buffer {
  return readFileSync(packagePath('examples', 'data', 'sample', `${split}.jsonl`));
}

function splitHash({ files }: Builtin, split: MainSplit): string {
  // A checkout on Windows may have changed the line ends of the shipped files.
  const content = files ? files[split].digest : readShipped(split).toString().replaceAll('\r', '');
  return createHash('sha256').update(`${READING_VERSION} ${split} ${content}`).digest('hex');
}

const versions = new Map<string, DatasetVersion>();

/** Needs no download. Null for a name that is not built in. */
export function builtinVersion(name: string): DatasetVersion | null {
  if (!isBuiltin(name)) return null;
  const builtin = BUILTINS[name];
  const version = versions.get(name) ?? {
    name,
    origin: 'builtin',
    train: splitHash(builtin, 'train'),
    test: splitHash(builtin, 'test'),
  };
  versions.set(name, version);
  return version;
}

export function builtinCredit(name: string): string | null {
  return isBuiltin(name) ? BUILTINS[name].credit : null;
}
