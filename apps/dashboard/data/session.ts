import { MutationCache, QueryCache, QueryClient } from '@tanstack/react-query';
import { useSyncExternalStore } from 'react';
import { ApiError, Client, isTransient } from '../../../lib/client/index.ts';
import { recover } from './recovery.ts';

const TOKEN_KEY = 'verbalab.token';
const PROBE_MS = 1000;

interface Session {
  token: string | null;
  /** The server wants a token, and has not got a valid one. */
  locked: boolean;
}

let session: Session = { token: localStorage.getItem(TOKEN_KEY), locked: false };
const listeners = new Set<() => void>();

function update(next: Session): void {
  session = next;
  for (const listener of listeners) listener();
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function useSession(): Session {
  return useSyncExternalStore(subscribe, () => session);
}

export function api(token = session.token): Client {
  return new Client({ url: location.origin, token: token ?? undefined });
}

function lockIfRefused(error: Error): void {
  if (error instanceof ApiError && error.status === 401) update({ ...session, locked: true });
}

export const queries = new QueryClient({
  queryCache: new QueryCache({
    onError(error, query) {
      lockIfRefused(error);
      void recover(query, serverAnswers);
    },
  }),
  mutationCache: new MutationCache({ onError: lockIfRefused }),
  defaultOptions: {
    // A server on this machine is in reach when the browser believes itself offline.
    queries: { networkMode: 'always', retry: (failures, error) => failures < 1 && isTransient(error) },
    mutations: { networkMode: 'always' },
  },
});

/** The cheapest request that needs both the server and its database. */
export const probe = (token = session.token): Promise<unknown> => api(token).listSweeps({ limit: 1 });

/** Ends with any answer that is not an outage. All who wait share one probe, which rests in a hidden tab. */
export function serverAnswers(): Promise<void> {
  return queries.prefetchQuery({
    queryKey: ['probe'],
    queryFn: () => probe(),
    retry: (_failures, error) => isTransient(error),
    retryDelay: PROBE_MS,
  });
}

function adopt(token: string | null): void {
  queries.clear();
  update({ token, locked: false });
}

export function signOut(): void {
  localStorage.removeItem(TOKEN_KEY);
  adopt(null);
}

export async function signIn(token: string): Promise<void> {
  await probe(token);
  localStorage.setItem(TOKEN_KEY, token);
  adopt(token);
}

// Another tab signed in or out.
addEventListener('storage', ({ key }) => {
  if (key === TOKEN_KEY || key === null) adopt(localStorage.getItem(TOKEN_KEY));
});
