#!/usr/bin/env bash
# Packs a kit and runs it as a compute node would: with no network, no Node and no compiler, on XLA's CPU plugin.
# It needs root, or sudo, for a network namespace.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }
trap 'as_root rm -rf "$work"' EXIT
cd "$work"

model="$checkout/test/fixtures/models/tiny-bart"
# What fits one piece at this quick level fits it at the usual one.
XZ_OPT=-2 node "$checkout/dist/kit/pack.js" --out "$work/kit" --no-benchmark --plugin cpu --model "$model" \
  --dataset "own=$checkout/examples/data/sample"
[ "$(find kit -name 'product.*' | wc -l)" = 1 ]
[ -z "$(find kit -size +50000000c)" ]

mkdir bin
for program in cat cut dirname grep mkdir mktemp mv rm sh sha256sum tar xargs xz; do
  ln -s "$(command -v "$program")" bin/
done

# Runs the kit, and fails unless it ends with the exit code $1.
on_node() {
  local code=0
  # shellcheck disable=SC2016
  as_root unshare --net sh -c 'ip link set lo up && exec env -i HOME="$PWD/nobody" PATH="$PWD/bin" sh kit/run.sh "$@"' \
    sh "${@:2}" || code=$?
  [ "$code" = "$1" ] || { echo "run.sh ${*:2} ended with $code, not $1" >&2 && return 1; }
}

mv kit/large.tar.xz.000 aside
on_node 2 parity
head -c 1000 aside >kit/large.tar.xz.000
on_node 2 parity
mv aside kit/large.tar.xz.000

archives=(sweep-own)
if [ -n "${VERBALAB_TEST_ALL:-}" ]; then
  on_node 0 parity --minutes 60
  archives+=(parity)
else
  on_node 0 parity tiny-t5
fi

cat >own.yaml <<SWEEP
base: { model: "$model", dataset: own, epochs: 10, learningRate: 0.01, maxNewTokens: 24 }
SWEEP
on_node 2 sweep own.yaml --slots 0
on_node 75 sweep own.yaml --minutes 0.001
on_node 0 sweep own.yaml --slots 2

unset DATABASE_URL REDIS_URL VERBALAB_SERVER
for part in "${archives[@]}"; do
  VERBALAB_HOME="$work/home" node "$checkout/dist/apps/cli/main.js" archive import "results/$part.verbalab.gz" |
    grep ': 1 succeeded'
done
node -e '
  const { tasks } = require("./results/sweep-own.json");
  const [{ provenance, scores }] = tasks.sweep.figures.experiments;
  if (!provenance.engine.startsWith("xla") || !(scores.chrf.score > 0)) process.exit(1);
'
