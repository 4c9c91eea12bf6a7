# shellcheck shell=bash
# Which system tests another runtime or loader can affect, for Catch2's --filenames-as-tags.

# A runtime decides what the layer sees, so a new file runs on all of them until it is named here.
affected_by_runtime() {
  # These test what the CLI does with its records, once it has them.
  local records=(acceptance bad_input baseline cmake install merge no_room options overwriting
    sarif screenful sites stored_files suppressions suspects symbols launcher serials test_runners)
  # These use only the fake driver or the stub, as do single cases with the tag.
  local own_driver=(descriptors doctor gpu_habits hooks interruption memory_history random stacks
    stand_in svm whole_run)
  printf '~[own-driver]'
  printf '~[#%s_test]' "${records[@]}" "${own_driver[@]}"
}

# A loader only passes calls on, so it cannot change what becomes of objects, commands or records.
# It decides how the layer starts and ends, in each process; which functions a program can reach;
# what a null or dead handle does; and which frames lie between the program and the layer.
# Takes what to leave out.
affected_by_loader() {
  local file
  for file in api call_notes demos descriptors extensions install interruption invisibility leaks \
    loaders misuse process_life real_programs stacks whole_run launcher; do
    echo "[#${file}_test]$1"
  done | paste --serial --delimiters ,
}
