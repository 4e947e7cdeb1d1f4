import { may } from '../../../lib/domain/roles.ts';
import { roleToDelete } from '../../../lib/domain/upload.ts';
import type { Store } from '../../../lib/store/database/store.ts';
import { isOpenToAll, type Name, ownerOf, type Uploader } from '../../../lib/store/sweeps/owners.ts';
import { authorizeOwner, type Caller } from '../http/access.ts';
import { HttpError } from '../http/problems.ts';

/** Refuses another user's name before the file is read. The store asks again as it writes. */
export async function admitUploader({ db }: Store, caller: Caller, target: Name): Promise<Uploader> {
  const authorize = (owner: string): void =>
    authorizeOwner(caller, owner, `the ${target.kind} ${JSON.stringify(target.name)}`);
  const owner = await ownerOf(db, target);
  if (owner !== null) authorize(owner);
  return { name: caller.name, authorize };
}

export async function admitDeleter(store: Store, caller: Caller, target: Name): Promise<Uploader> {
  if ((await isOpenToAll(store.db, target)) && !may(caller, roleToDelete(null))) {
    const what = `the ${target.kind} ${JSON.stringify(target.name)}`;
    throw new HttpError(403, `${what} has no owner, so only an admin may delete it`);
  }
  return admitUploader(store, caller, target);
}
