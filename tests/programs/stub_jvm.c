// It is built as libjvm.so. After a signal's shutdown hooks, the JVM ends the process in this way.
#include <stdlib.h>

void halt(int status) { exit(status); }
