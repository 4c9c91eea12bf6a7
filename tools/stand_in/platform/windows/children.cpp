#include "tools/stand_in/platform/windows/children.hpp"

#include <algorithm>

#include "common/ledger/run_protocol.hpp"
#include "common/platform/threads.hpp"
#include "common/platform/windows/image.hpp"
#include "common/platform/windows/injection.hpp"
#include "common/platform/windows/starting.hpp"
#include "common/text/strings.hpp"
#include "tools/stand_in/real_loader.hpp"

namespace clleak::stand_in {
namespace {

// NtCreateUserProcess. Every documented way to start a child comes down to kernelbase's call of it,
// which leaves the child suspended. Its other arguments are only passed on.
using Word = std::uintptr_t;
using CreateUserProcess = LONG(WINAPI*)(HANDLE* process, HANDLE* thread, Word, Word, Word, Word,
                                        Word, Word, Word, Word, Word);

// It notes the run as it was at the start, since the program may change its own environment.
struct Family {
  CreateUserProcess create_process;
  std::vector<std::string> variables;
  LauncherLink launcher;
};
const Family* family = nullptr;  // never destroyed

void follow(HANDLE process, HANDLE thread) noexcept try {
  const KeepErrno keep_errno;
  if (inject(process, thread, own_path(), family->variables)) return;
  family->launcher.tell_of_miss(Notice::Topic::missed_process,
                                static_cast<int>(::GetProcessId(process)),
                                file_name_in(program_of(process)));
} catch (const std::exception&) {  // there is no memory, and the child must still run
}

template <class... Others>
LONG WINAPI create_and_follow(HANDLE* process, HANDLE* thread, Others... others) {
  const LONG status = family->create_process(process, thread, others...);
  // Wine gives no handle for a child that is a Linux program.
  if (status >= 0 && *process != nullptr) follow(*process, *thread);
  return status;
}

}  // namespace

void follow_children(std::vector<std::string> variables) {
  const std::vector<Image::Import> imports =
      Image::loaded_at(::GetModuleHandleW(L"kernelbase.dll")).imports();
  const auto import = std::ranges::find(imports, "NtCreateUserProcess", &Image::Import::name);
  if (import != imports.end()) {
    family =
        new Family{reinterpret_cast<CreateUserProcess>(*import->address), std::move(variables), {}};
    const CreateUserProcess own = create_and_follow;
    if (overwrite(::GetCurrentProcess(), import->address, &own, sizeof own)) return;
  }
  LauncherLink().tell_of_miss(Notice::Topic::missed_process, 0, "any child of the program's");
}

}  // namespace clleak::stand_in
