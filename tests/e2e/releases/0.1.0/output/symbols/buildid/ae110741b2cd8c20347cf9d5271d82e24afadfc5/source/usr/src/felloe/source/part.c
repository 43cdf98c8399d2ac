int part(void) { return 42; }
