// What only a Windows program does.
#include <windows.h>

#include <bit>
#include <filesystem>
#include <iostream>

#include "session.hpp"
#include "tests/fake_driver/direct3d_names.hpp"

// It holds 1 context, 1 queue and 1 buffer at the end.
SCENARIO(end_by) {
  static const Session& session = *new Session;
  expect(session.queue != nullptr, "a queue");
  if (has_argument("ExitProcess")) ::ExitProcess(0);
  if (has_argument("TerminateProcess")) ::TerminateProcess(::GetCurrentProcess(), 0);
  if (has_argument("crash")) ::RaiseException(EXCEPTION_ACCESS_VIOLATION, 0, 0, nullptr);
  if (has_argument("Ctrl-C")) {
    ::GenerateConsoleCtrlEvent(CTRL_C_EVENT, 0);
    ::Sleep(INFINITE);
  }
  has_argument("return");
}

// It ends in good order when it is interrupted.
SCENARIO(handle_ctrl_c) {
  const Session session;
  static HANDLE interrupted = ::CreateEventW(nullptr, FALSE, FALSE, nullptr);
  ::SetConsoleCtrlHandler([](DWORD) { return ::SetEvent(interrupted); }, TRUE);
  ::GenerateConsoleCtrlEvent(CTRL_C_EVENT, 0);
  ::WaitForSingleObject(interrupted, INFINITE);
}

SCENARIO(print_command_line) {
  arguments();
  const Session session;
  const std::wstring line = ::GetCommandLineW();
  std::cout << std::filesystem::path(line.substr(line.find(L"print_command_line"))).string();
}

// Nothing else resets the last error between two calls, so any change is the layer's.
SCENARIO(print_last_errors) {
  const auto print_after = [](const auto& call) {
    ::SetLastError(1234);
    call();
    const DWORD error = ::GetLastError();
    std::cout << error << '\n';
  };
  const Session session;
  cl_mem buffer = nullptr;
  for (int round = 0; round < 2; ++round) {
    print_after([&] { buffer = session.buffer(64); });
    print_after([&] { clRetainMemObject(buffer); });
    print_after([&] { session.fill(buffer); });
    print_after([&] { clFinish(session.queue); });
    print_after([&] { clReleaseMemObject(buffer); });
    print_after([&] { clReleaseMemObject(buffer); });
  }
}

// Its argument is the full path of a loader, from which it leaks a context.
SCENARIO(open_loader) {
  if (has_argument("second")) const Session session;
  HMODULE loader =
      ::LoadLibraryW(std::filesystem::path(arguments().at(0)).make_preferred().c_str());
  const auto create = std::bit_cast<decltype(&clCreateContextFromType)>(
      ::GetProcAddress(loader, "clCreateContextFromType"));
  if (create == nullptr) return expect(false, "a loader");
  create(nullptr, CL_DEVICE_TYPE_ALL, nullptr, nullptr, nullptr);  // at: opened
}

SCENARIO(share_with_direct3d) {
  const Session session;
  const auto look_up = [&](const char* name) {
    void* code = clGetExtensionFunctionAddressForPlatform(session.platform, name);
    expect(code != nullptr, name);
    return code;
  };
  // The longest of their lists of parameters, which does for the others too.
  using Create = cl_mem(cl_context, cl_mem_flags, void*, void*, void*, void*);
  for (const auto& function : fake::direct3d_creators) {
    auto* create = reinterpret_cast<Create*>(look_up(function.name));
    cl_mem shared = create(session.context, 0, {}, {}, {}, {});  // at: shared
    if (fixed()) ok(clReleaseMemObject(shared));
  }
  using HandOver = cl_int(cl_command_queue, cl_uint, const cl_mem*, cl_uint, void*, cl_event*);
  for (const auto& function : fake::direct3d_commands) {
    auto* hand_over = reinterpret_cast<HandOver*>(look_up(function.name));
    cl_event done = nullptr;
    ok(hand_over(session.queue, 1, &session.scratch, 0, {}, &done));  // at: handed over
    if (fixed()) ok(clReleaseEvent(done));
  }
  ok(clFinish(session.queue));
}
