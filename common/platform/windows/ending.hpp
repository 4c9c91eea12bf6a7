#pragma once

namespace clleak {

enum class WayOut { exit, exit_process, ctrl_c, abort };

// Call it as the ending process detaches its DLLs. It knows only what has happened since the first
// call_at_exit.
WayOut how_process_is_ending();

}  // namespace clleak
