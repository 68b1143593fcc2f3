/* Ruby is slow to find a Symbol's name, so those of the Symbols that last are remembered. */
#include <string.h>

#include "entry.h"

Symbol known_symbols[SYMBOL_PLACES];

/* No place is used twice, since a launch that waits may still point to its name. */
static Symbol* remember(VALUE symbol, enum Option option) {
  static int count = 0;
  if (count == SYMBOL_PLACES / 2) return NULL;
  VALUE name = rb_sym2str(symbol);
  const size_t size = (size_t)RSTRING_LEN(name);
  Symbol* place = place_of_symbol(symbol);
  if (size >= sizeof place->name || memchr(RSTRING_PTR(name), '\0', size)) return NULL;
  memcpy(place->name, RSTRING_PTR(name), size);
  place->symbol = symbol;
  place->option = option;
  ++count;
  return place;
}

__attribute__((noinline)) const Symbol* learn_symbol(VALUE value) {
  return STATIC_SYM_P(value) ? remember(value, OPTION_COUNT) : NULL;
}

/* A Symbol that has an ID neither moves nor ends. */
void define_symbols(void) {
  const char* options[] = {"threads", "grid",        "block",  "shared",
                           "stream",  "cooperative", "cluster"};
  for (enum Option each = THREADS; each < OPTION_COUNT; ++each)
    remember(ID2SYM(rb_intern(options[each])), each);
}
