// A driver and a program both need it, but only the driver's version has the function.
#ifdef NEWER
int only_in_newer(void) { return 1; }
#elif defined(DRIVER)
int only_in_newer(void);
int (*const needed)(void) = only_in_newer;
#else
int only_in_older;
#endif
