// What a vendor's library exports beside OpenCL.
int vendor_plain(void) { return 42; }
int vendor_versioned(void) { return 42; }
