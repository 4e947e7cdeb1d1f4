import { useQuery } from '@tanstack/react-query';
import type { Caller } from '../../../lib/client/index.ts';
import { may, type Role } from '../../../lib/domain/roles.ts';
import { api } from './session.ts';

export function useCaller(): Caller | undefined {
  return useQuery({ queryKey: ['caller'], queryFn: () => api().getCaller(), staleTime: 60_000 }).data;
}

/** Whether to offer an action. False until the server has said who the user is. */
export function useMay(): (needed: Role, owner?: string | null) => boolean {
  const caller = useCaller();
  return (needed, owner) => caller !== undefined && may(caller, needed, owner);
}
