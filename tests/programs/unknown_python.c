// Only a CPython that is built with Py_TRACE_REFS has this symbol, and clleak knows no such layout.
int PyModule_Create2TraceRefs;
