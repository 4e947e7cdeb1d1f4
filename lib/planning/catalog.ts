import { versionHash } from '../datasets/versions.ts';
import { type SplitStatistics, type DatasetVersion, withoutPin } from '../domain/dataset.ts';
import type { EndpointVersion } from '../domain/endpoint.ts';
import type { UploadedPredictions } from '../domain/upload.ts';
import { guessOrList, nearest } from '../platform/guess.ts';

/** Every dataset, built in or uploaded. */
export interface Catalog {
  /** By all that a sweep may write: a name for its current version, and `NAME@HASH` for each, the newest first. */
  versions: ReadonlyMap<string, DatasetVersion>;
  /** Of uploaded splits, by hash. */
  statistics: ReadonlyMap<string, SplitStatistics>;
  uploads: readonly UploadedPredictions[];
  /** Those of the running workers. */
  endpoints?: readonly EndpointVersion[];
}

const VERSIONS_NAMED = 5;

export function currentVersions({ versions }: Catalog): DatasetVersion[] {
  return [...versions].flatMap(([name, data]) => (name === data.name ? data : []));
}

function unknownVersion(name: string, pin: string, { versions }: Catalog): string {
  const known = [...versions].flatMap(([key, data]) =>
    data.name === name && key !== name ? versionHash(data) : [],
  );
  const more = known.length > VERSIONS_NAMED ? ` and ${known.length - VERSIONS_NAMED} more` : '';
  const listed = `${known.slice(0, VERSIONS_NAMED).join(', ')}${more}`;
  return `the dataset ${JSON.stringify(name)} has no version ${JSON.stringify(pin)}; it has ${listed}`;
}

export function unknownDataset(written: string, catalog: Catalog): string {
  const names = currentVersions(catalog).map((data) => data.name);
  const [, before = '', pin = ''] = /^(.*)@(.*)$/s.exec(written) ?? [];
  if (names.includes(before)) return unknownVersion(before, pin, catalog);
  const name = withoutPin(written);
  return `unknown dataset ${JSON.stringify(name)}${guessOrList(nearest(name, names), names)}`;
}
