// Which commit of a model to use.
import { InvalidInputError, UnavailableError } from '../../../platform/errors.ts';
import { missingFile, type ModelFiles, modelFileList, TOKENIZER_FILES, WEIGHT_FILES } from '../files.ts';
import { cachedFile, COMMIT, knownCommits, rememberCommit } from './cache.ts';
import { describeFile, type Repository, USE_A_FOLDER } from './client.ts';
import { findConversion } from './conversion.ts';

export interface Resolved {
  commit: string;
  /** Why it is not simply the commit that the hub names. */
  warning?: string;
}

const conversionOf = (commit: string): string => `safetensors/${commit}`;

/** What a branch or tag names now. It never looks in the cache. */
export async function headOf(repository: Repository, revision: string): Promise<string> {
  const config = await describeFile(repository, revision, 'config.json');
  if (!config) throw missingFile(repository.id, 'config.json');
  return config.commit;
}

async function hasAny(repository: Repository, commit: string, files: readonly string[]): Promise<boolean> {
  if (files.some((file) => cachedFile(repository.id, commit, file))) return true;
  for (const file of files) if (await describeFile(repository, commit, file)) return true;
  return false;
}

/** Makes sure, without downloading them, that the commit has the files that a worker will need. */
async function askHub(repository: Repository, revision: string): Promise<Resolved> {
  const { id } = repository;
  const head = COMMIT.test(revision) ? revision : await headOf(repository, revision);
  for (const files of [['config.json'], TOKENIZER_FILES]) {
    if (!(await hasAny(repository, head, files))) throw missingFile(id, files[0]!);
  }
  let commit: string | null = head;
  if (!(await hasAny(repository, head, WEIGHT_FILES))) {
    const [known] = await knownCommits(id, conversionOf(head));
    commit = revision === 'main' ? (known ?? (await findConversion(repository, head))) : null;
    if (!commit || !(await hasAny(repository, commit, WEIGHT_FILES))) {
      throw new InvalidInputError(
        `${id} has no safetensors weights at ${revision}. Name a pull request that adds them, as ${id}@refs/pr/NUMBER, ` +
          `or convert it with transformers' save_pretrained. ${USE_A_FOLDER}`,
      );
    }
    await rememberCommit(id, conversionOf(head), commit);
  }
  if (head !== revision) await rememberCommit(id, revision, head);
  if (commit === head) return { commit };
  return {
    commit,
    warning: `${id} has no safetensors weights at main, so the hub's conversion is used: ${commit}`,
  };
}

async function commitsLastSeen(id: string, revision: string): Promise<string[]> {
  if (COMMIT.test(revision)) return [revision];
  const heads = await knownCommits(id, revision);
  return Promise.all(heads.map(async (head) => (await knownCommits(id, conversionOf(head)))[0] ?? head));
}

function isCached(id: string, commit: string): Promise<boolean> {
  const local: ModelFiles['local'] = (file) => cachedFile(id, commit, file);
  return modelFileList({ name: id, local, fetch: async (file) => local(file) }).then(Boolean, () => false);
}

/** Without the hub, the commit that was last seen. Where the hub refuses, only one that is cached in full. */
export async function resolveRevision(repository: Repository, revision: string): Promise<Resolved> {
  try {
    return await askHub(repository, revision);
  } catch (error) {
    const isRefusal = error instanceof InvalidInputError;
    if (!isRefusal && !(error instanceof UnavailableError)) throw error;
    const commits = await commitsLastSeen(repository.id, revision);
    for (const commit of commits) {
      if (!(await isCached(repository.id, commit))) continue;
      if (!isRefusal) return { commit };
      return { commit, warning: `the cached commit ${commit} is used, since ${error.message}` };
    }
    if (isRefusal || !commits[0]) throw error;
    return { commit: commits[0] };
  }
}
