#include "common/platform/windows/users.hpp"

#include <sddl.h>

#include <array>
#include <memory>

#include "common/platform/processes.hpp"

namespace clleak {
namespace {

UniqueFd token_of(HANDLE process) {
  HANDLE token = nullptr;
  ::OpenProcessToken(process, TOKEN_QUERY, &token);
  return owning(token);
}

// One of the security ids in a process's token. Each such answer starts with a pointer to it.
class TokenId {
 public:
  TokenId(HANDLE process, TOKEN_INFORMATION_CLASS which) {
    DWORD size = 0;
    ::GetTokenInformation(handle_of(token_of(process)), which, answer_.data(), sizeof answer_,
                          &size);
  }
  TokenId(const TokenId&) = delete;
  TokenId& operator=(const TokenId&) = delete;

  // Null if there is none.
  [[nodiscard]] PSID get() const { return answer_.front(); }
  [[nodiscard]] bool is(PSID other) const {
    return get() != nullptr && other != nullptr && ::EqualSid(get(), other) != FALSE;
  }
  [[nodiscard]] DWORD last_number() const {
    return get() != nullptr ? *::GetSidSubAuthority(get(), *::GetSidSubAuthorityCount(get()) - 1)
                            : 0;
  }

 private:
  std::array<void*, 16> answer_{};
};

using LocalMemory = std::unique_ptr<void, decltype(&::LocalFree)>;

// Only the user and the system may open the folder, or what is made in it.
LocalMemory rights_of_private_folder(const TokenId& user) {
  wchar_t* name = nullptr;
  ::ConvertSidToStringSidW(user.get(), &name);
  const LocalMemory owned_name(name, ::LocalFree);
  const std::wstring rights =
      L"D:P(A;OICI;FA;;;SY)(A;OICI;FA;;;" + std::wstring(name != nullptr ? name : L"CO") + L")";
  void* descriptor = nullptr;
  ::ConvertStringSecurityDescriptorToSecurityDescriptorW(rights.c_str(), SDDL_REVISION_1,
                                                         &descriptor, nullptr);
  return {descriptor, ::LocalFree};
}

// What is made in an administrator's shell belongs to all administrators. On FAT, all is
// everyone's.
bool may_be_own(const std::wstring& folder, const TokenId& user) {
  std::array<void*, 64> descriptor{};
  DWORD size = 0;
  PSID owner = nullptr;
  BOOL is_default = FALSE;
  if (::GetFileSecurityW(folder.c_str(), OWNER_SECURITY_INFORMATION, descriptor.data(),
                         sizeof descriptor, &size) == FALSE ||
      ::GetSecurityDescriptorOwner(descriptor.data(), &owner, &is_default) == FALSE)
    return ::GetLastError() == ERROR_NOT_SUPPORTED;
  return owner == nullptr || user.is(owner) ||
         ::IsWellKnownSid(owner, WinBuiltinAdministratorsSid) != FALSE ||
         ::IsWellKnownSid(owner, WinWorldSid) != FALSE;
}

}  // namespace

unsigned this_user() { return TokenId(::GetCurrentProcess(), TokenUser).last_number(); }

void make_private_folder(const std::string& path) {
  const TokenId user(::GetCurrentProcess(), TokenUser);
  const LocalMemory rights = rights_of_private_folder(user);
  SECURITY_ATTRIBUTES attributes{sizeof attributes, rights.get(), FALSE};
  const std::wstring folder = native_path(path);
  if (succeeded(::CreateDirectoryW(folder.c_str(), &attributes))) return;
  if (errno != EEXIST) throw_system_error(path);
  const DWORD kind = ::GetFileAttributesW(folder.c_str()) &
                     DWORD{FILE_ATTRIBUTE_DIRECTORY | FILE_ATTRIBUTE_REPARSE_POINT};
  if (kind != FILE_ATTRIBUTE_DIRECTORY || !may_be_own(folder, user))
    throw_system_error(path + " is not a private folder of this user", EPERM);
}

bool has_own_rights(HANDLE process) {
  PROCESS_MITIGATION_BINARY_SIGNATURE_POLICY signatures{};
  ::GetProcessMitigationPolicy(process, ProcessSignaturePolicy, &signatures, sizeof signatures);
  constexpr DWORD enforced = 3;  // only Microsoft's, or only the Store's
  return TokenId(::GetCurrentProcess(), TokenUser).is(TokenId(process, TokenUser).get()) &&
         (signatures.Flags & enforced) == 0 &&
         ::IsTokenRestricted(handle_of(token_of(process))) == FALSE &&
         TokenId(process, TokenAppContainerSid).get() == nullptr;
}

bool is_elevated() {
  return TokenId(::GetCurrentProcess(), TokenIntegrityLevel).last_number() >
         SECURITY_MANDATORY_MEDIUM_RID;
}

}  // namespace clleak
