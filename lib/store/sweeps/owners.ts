import { storableText } from '../../platform/storable.ts';
import type { Transaction } from '../database/store.ts';
import type { NameKind } from '../generated/client.ts';

/** A name is owned whole: a second split, or another seed, changes what a sweep gets under it. */
export interface Name {
  kind: NameKind;
  name: string;
}

export interface Uploader {
  name: string;
  /** Throws unless the uploader may change what that user owns. */
  authorize(owner: string): void;
}

/** Null for a name that is free, or open to all. */
export async function ownerOf(db: Transaction, { kind, name }: Name): Promise<string | null> {
  const row = await db.ownedName.findFirst({ where: { kind, name: storableText(name) } });
  return row?.owner ?? null;
}

export async function isOpenToAll(db: Transaction, { kind, name }: Name): Promise<boolean> {
  return (await db.ownedName.count({ where: { kind, name: storableText(name), owner: null } })) > 0;
}

export async function ownersByName(db: Transaction, kind: NameKind): Promise<Map<string, string | null>> {
  return new Map((await db.ownedName.findMany({ where: { kind } })).map(({ name, owner }) => [name, owner]));
}

/** Gives a free name to `user`, and returns its owner. Other claims to it wait for the transaction's end. */
export async function claimName(tx: Transaction, { kind, name }: Name, user: string): Promise<string | null> {
  const [row] = await tx.$queryRaw<{ owner: string | null }[]>`
    INSERT INTO owned_names (kind, name, owner) VALUES (${kind}::name_kind, ${storableText(name)}, ${storableText(user)})
    ON CONFLICT (kind, name) DO UPDATE SET owner = owned_names.owner RETURNING owner`;
  return row!.owner;
}

/** As `claimName`, but throws where the name is not the uploader's to change. */
export async function claimForUpload(
  tx: Transaction,
  name: Name,
  uploader: Uploader,
): Promise<string | null> {
  const owner = await claimName(tx, name, uploader.name);
  if (owner !== null) uploader.authorize(owner);
  return owner;
}
