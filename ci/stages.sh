# shellcheck shell=bash
# Runs the stages of .ci/run, and accounts for their time.

logs=$(mktemp -d)
trap 'rm -rf "$logs"' EXIT

# Runs a command, prints its output in one piece when it ends, and returns its status.
stage() {
  local log status=0 user system wall
  log=$(mktemp --tmpdir="$logs")
  # In a shell of its own, the time has none of another stage that ends meanwhile.
  (
    TIMEFORMAT='%0U %0S %0R'
    time "$@" >"$log" 2>&1
  ) 2>"$log.time" || status=$?
  read -r user system wall < <(tail -n 1 "$log.time")
  echo "== $* ended with status $status after $wall s, and took $((user + system)) s of CPU" >>"$log"
  flock "$logs" cat "$log"
  echo "$((user + system)) $wall $status $*" >>"$logs/ended"
  return "$status"
}

# Prints the time of each stage, and fails if any of them did.
sum_up() {
  local cpu wall status name all=0 failed=()
  printf '\n%7s %7s  %s\n' 'CPU s' 'wall s' stage
  while read -r cpu wall status name; do
    printf '%7d %7d  %s\n' "$cpu" "$wall" "$name"
    all=$((all + cpu))
    ((status == 0)) || failed+=("$name")
  done < <(sort --numeric-sort --reverse "$logs/ended")
  printf '%7d %7d  %s\n' "$all" "$SECONDS" "in all, on $(nproc) cores"
  if ((${#failed[@]} > 0)); then
    printf 'Failed: %s\n' "${failed[@]}" >&2
    return 1
  fi
  echo "All checks passed in $SECONDS s."
}
