/**
 * The largest sets of systems in which no two differ, in the order of their best member. Two systems share a set
 * exactly when they do not differ. Systems are numbered by rank, from 0.
 */
export function levelGroups(systems: number, differing: readonly (readonly [number, number])[]): number[][] {
  let groups = [Array.from({ length: systems }, (_, system) => system)];
  const within = (inner: number[], outer: number[]): boolean =>
    inner.every((system) => outer.includes(system));
  for (const pair of differing) {
    const holdsBoth = (group: number[]): boolean => pair.every((system) => group.includes(system));
    const intact = groups.filter((group) => !holdsBoth(group));
    const halves = groups
      .filter(holdsBoth)
      .flatMap((group) => pair.map((leaving) => group.filter((system) => system !== leaving)));
    groups = [...intact, ...halves.filter((half) => !intact.some((group) => within(half, group)))];
  }
  const firstDifference = (one: number[], other: number[]): number =>
    one.map((system, at) => system - other[at]!).find(Boolean) ?? 0;
  return groups.sort(firstDifference);
}

/** a to z, then aa. */
export function groupLetter(position: number): string {
  const letter = String.fromCodePoint(97 + (position % 26));
  return position < 26 ? letter : groupLetter(Math.floor(position / 26) - 1) + letter;
}
