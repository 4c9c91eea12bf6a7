// For a process that has more to do once its program has finished.
#pragma once

namespace clleak {

// What exit() is about to do. Unlike fflush(NULL), it does not wait for a thread that reads stdin.
void flush_stdio_for_exit();
// From now on, a thread that crashes sleeps until the process ends.
void park_crashing_threads();

// These two are for a helper process. The first makes stdin an empty file in memory.
void replace_standard_input();
void close_standard_error();

}  // namespace clleak
