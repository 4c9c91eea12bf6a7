// Given an argument, it leaks the buffer of its DLL.
void retain_early_buffer(void);

int main(int argc, char** argv) {
  if (argc > 1 && argv[1] != 0) retain_early_buffer();
  return 0;
}
