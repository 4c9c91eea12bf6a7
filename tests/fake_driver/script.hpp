// An ICD that runs nothing and leaves no thread running, so that a test decides when each command
// finishes.
//
// FAKE_DRIVER scripts it, as in "pace=50 callbacks=never". The keys are the fields below.
#pragma once

#include <cstddef>
#include <string>

namespace fake {

struct Script {
  std::size_t pace = 0;  // commands finished for every 100 enqueued; waits do the rest
  // If 1, nothing starts before a flush, and `pace` counts flushed commands. As on ROCm, a callback
  // or a status query flushes too, and so does a wait or the release of a queue.
  std::size_t lazy = 0;
  std::size_t lag = 0;            // the device leaves this many commands unfinished until a wait
  std::size_t tally = 0;          // if 1, it prints a Tally on stdout at exit
  std::string platform = "fake";  // its name, with _ for a space; clleak does not know this one
  std::string order = "oldest";   // or newest: which goes first on an out-of-order queue
  std::string callbacks = "yes";  // or never, or refused, as by Wine
  // An enqueue that is asked for an event gives null, leaves the variable untouched, or is refused.
  std::string events = "yes";
  std::size_t late = 0;        // a callback waits until this many more are due
  std::size_t fail_every = 0;  // such commands end with an error
  std::string device = "gpu";  // cpu keeps buffers in host memory; intel-gpu is from Intel
  // filled: a fill command keeps its buffer for good; used: an event keeps what its command used;
  // arguments: a kernel keeps its arguments, as on Rusticl
  std::string keeps;
  std::size_t cap = 0;  // more bytes of buffers than this get the process killed
  // The size of the device, and its largest allocation. A buffer that does not fit gets error -4,
  // as does one that is too large.
  std::size_t memory = 0;
  std::size_t largest = 0;
  std::size_t taken = 0;     // what other processes have of that memory
  std::size_t contexts = 0;  // one more than this many at once gets error -6

  // Bytes of heap lost for each command as it runs, and likewise but on a thread of the driver's.
  std::size_t leak = 0;
  std::size_t thread_leak = 0;
  // And inside each of these calls:
  std::size_t context_leak = 0;
  std::size_t fill_leak = 0;
  std::size_t argument_leak = 0;
  std::size_t leaks_until = 0;    // so many times, as a cache does that then is full
  std::size_t event_bytes = 0;    // of heap for each command, for as long as it or its event lives
  std::size_t context_bytes = 0;  // likewise for each context
  std::size_t late_storage = 0;   // if 1, a buffer gets host memory at its first command

  // The habits of some real drivers.
  std::string version = "fake";  // of the platform, with _ for a space
  std::string image_size;     // its CL_MEM_SIZE is padded, as on Intel's GPUs, or zero, as on clvk
  std::string release_waits;  // the last release of a queue, or of memory, waits for its commands
  std::string argument_info;  // it says that every kernel argument is const, or mutable
  std::size_t full_is_host = 0;  // if 1, a buffer that does not fit gets error -6
  std::size_t is_exclusive = 0;  // if 1, a context too many gets error -2
  std::size_t grants_more = 0;   // if 1, it grants more than its largest allocation
  std::size_t hangs = 0;         // if 1, no clFinish ever returns, as with an endless kernel
  std::string exits;             // a build calls exit(), in the call or on a thread
  // What a kernel does if a buffer has fewer bytes than it has work-items: crash the process when
  // it runs, or make each later wait fail with error -5, as a GPU does.
  std::string outrun;
  // The function that aborts: clSetKernelArg, clEnqueueCopyBuffer or clReleaseProgram.
  std::string aborts;
  std::size_t system_svm = 0;  // if 1, the device takes ordinary host memory
};

const Script& script();

void abort_if_scripted(const std::string& function);

// Ends the process with status 4.
[[noreturn]] void give_up(const std::string& why);

}  // namespace fake
