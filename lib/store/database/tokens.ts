import { createHash, randomBytes } from 'node:crypto';
import type { Role } from '../../domain/roles.ts';
import type { Token } from '../generated/client.ts';
import { isDiskFull } from './disk.ts';
import { NotFoundError } from './errors.ts';
import type { Store } from './store.ts';

export type TokenInfo = Omit<Token, 'hash'>;

const USE_RECORDED_EVERY_MS = 60_000;

export function newSecret(): string {
  return `vbl_${randomBytes(32).toString('base64url')}`;
}

/** A secret holds 256 random bits, so it needs neither a salt nor a slow hash. */
export function hashSecret(secret: string): string {
  return createHash('sha256').update(secret).digest('hex');
}

/** The secret is in the result and nowhere else. */
export async function createToken(
  { db }: Store,
  name: string,
  role: Role,
): Promise<TokenInfo & { secret: string }> {
  const secret = newSecret();
  const data = { id: randomBytes(6).toString('hex'), name, role, hash: hashSecret(secret) };
  return { ...(await db.token.create({ data, omit: { hash: true } })), secret };
}

export function listTokens({ db }: Store): Promise<TokenInfo[]> {
  return db.token.findMany({ omit: { hash: true }, orderBy: { createdAt: 'asc' } });
}

export async function revokeToken({ db }: Store, id: string): Promise<void> {
  if ((await db.token.count({ where: { id } })) === 0) {
    throw new NotFoundError('there is no token with that id; `verbalab token list` shows the ids');
  }
  await db.token.updateMany({ where: { id, revokedAt: null }, data: { revokedAt: new Date() } });
}

/** Null for an unknown or revoked secret. Nothing is cached, so a revocation holds from the next request. */
export async function useToken({ db }: Store, secret: string): Promise<TokenInfo | null> {
  const token = await db.token.findUnique({ where: { hash: hashSecret(secret) }, omit: { hash: true } });
  if (!token || token.revokedAt) return null;
  if (Date.now() - (token.lastUsedAt?.getTime() ?? 0) > USE_RECORDED_EVERY_MS) {
    await db.token
      .update({ where: { id: token.id }, data: { lastUsedAt: new Date() } })
      .catch((error: unknown) => {
        // Reads go on while the disk is full.
        if (!isDiskFull(error)) throw error;
      });
  }
  return token;
}

export async function isRevoked({ db }: Store, id: string): Promise<boolean> {
  return (await db.token.count({ where: { id, revokedAt: null } })) === 0;
}
