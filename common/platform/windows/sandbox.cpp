// A sandbox on Windows makes a call fail. None kills for it, so none counts here.
#include "common/platform/sandbox.hpp"

namespace clleak {

int count_system_call_filters() { return 0; }
int count_parents_system_call_filters() { return 0; }
void trust_system_call_filters(int /*count*/) {}
bool is_sandboxed() { return false; }
bool was_sandboxed() { return false; }

}  // namespace clleak
