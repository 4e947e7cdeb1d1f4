/** Each may do all that those before it may. */
export const ROLES = ['read', 'write', 'admin'] as const;

export type Role = (typeof ROLES)[number];

/** What has an owner may be changed only by that owner and by admins. */
export function may(caller: { name: string; role: Role }, needed: Role, owner?: string | null): boolean {
  const hasRole = ROLES.indexOf(caller.role) >= ROLES.indexOf(needed);
  return hasRole && (caller.role === 'admin' || (owner ?? caller.name) === caller.name);
}
