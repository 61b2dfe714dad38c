// A profiler that only takes the runtime's one slot, as a monitoring agent does.
static void *factory_methods[5], *profiler_methods[80];
static void *factory = factory_methods, *profiler = profiler_methods;

static unsigned succeed(void) { return 0; }

// It answers for ICorProfilerCallback2 alone.
static unsigned query(void *self, const unsigned *id, void **found) {
  *found = *id == 0x8A8CC829 ? self : 0;
  return *found ? 0 : 0x80004002;
}

static unsigned create(void *self, void *outer, const unsigned *id, void **found) {
  return query(&profiler, id, found);
}

unsigned DllGetClassObject(const void *class_id, const void *id, void **found) {
  for (int i = 0; i < 5; ++i) factory_methods[i] = i == 3 ? (void *)create : (void *)succeed;
  for (int i = 0; i < 80; ++i) profiler_methods[i] = i == 0 ? (void *)query : (void *)succeed;
  *found = &factory;
  return 0;
}
