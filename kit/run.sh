#!/bin/sh
# Runs a part of this kit: run.sh parity | bench | sweep FILE. With --help it says more.
# The first run checks the pieces and joins them in ./unpacked, or in the folder that VERBALAB_KIT_FOLDER names.
set -eu
pieces=$(cd "$(dirname "$0")" && pwd)
folder=${VERBALAB_KIT_FOLDER:-$pieces/unpacked}
case $folder in \~ | \~/*) folder=$HOME${folder#?} ;; esac
mkdir -p "$folder"
folder=$(cd "$folder" && pwd)

unxz_stream() {
  if command -v xz >/dev/null; then
    xz -d -T0
  else
    python3 -c 'import lzma, shutil, sys; shutil.copyfileobj(lzma.open(sys.stdin.buffer), sys.stdout.buffer)'
  fi
}

# Unpacks the archive $1, once, into a folder that is named for its content.
unpack() {
  sums=$(grep "  $1\." "$pieces/SHA256SUMS") || return 0
  target="$folder/$1-$(printf '%s\n' "$sums" | sha256sum | cut -c 1-8)"
  if [ ! -d "$target" ]; then
    if ! printf '%s\n' "$sums" | (cd "$pieces" && sha256sum --check --quiet >&2); then
      echo "error: the pieces above are missing or damaged; copy them to $pieces again" >&2
      exit 2
    fi
    partial=$(mktemp -d "$target.partial-XXXXXX")
    trap 'rm -rf "$partial"' EXIT
    printf '%s\n' "$sums" | cut -c 67- | (cd "$pieces" && xargs cat) | unxz_stream | tar -x -C "$partial" || exit 1
    # Another job may have been quicker.
    mv -T "$partial" "$target" 2>/dev/null || [ -d "$target" ]
  fi
  echo "$target"
}

product=$(unpack product)
large=$(unpack large)
if [ -z "$product" ]; then
  echo "error: $pieces/SHA256SUMS is missing or damaged" >&2
  exit 2
fi
VERBALAB_KIT_LARGE="${large:-$product}" exec "$product/node/node" "$product/dist/kit/main.js" "$@"
