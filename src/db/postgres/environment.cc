#include "db/postgres/environment.h"

#include <cstdlib>
#include <initializer_list>

namespace ladle::postgres {

void ignore_environment() {
  for (const char* name : {"PGHOSTADDR", "PGSERVICE", "PGOPTIONS", "PGTARGETSESSIONATTRS", "PGLOADBALANCEHOSTS",
                           "PGDATESTYLE", "PGTZ", "PGGEQO"}) {
    unsetenv(name);
  }
}

}  // namespace ladle::postgres
