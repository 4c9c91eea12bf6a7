// All that a small program needs of a C runtime.
#pragma once

extern "C" {
int main();
[[noreturn]] void ExitProcess(unsigned status);

// With MinGW's conventions, main calls it to run the constructors.
void __main() {}  // NOLINT(*-reserved-identifier,*-identifier-naming)

// The reports know this name for the start of a program.
void mainCRTStartup() { ExitProcess(main()); }
}
