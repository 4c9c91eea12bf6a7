// What the stand-in does as the dynamic linker loads it.
#pragma once

namespace clleak::stand_in {

// Call it as the stand-in is loaded. Later there is no telling who asked for it, or from which
// working folder.
void note_request();

// A program that was linked with the real library may need symbols of it that no loader has. Where
// no front from the launcher provides those, this does, for all that are bound lazily.
void show_other_exports();

}  // namespace clleak::stand_in
