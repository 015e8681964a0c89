#pragma once

#include <sqlext.h>  // IWYU pragma: export

// unixODBC defines this for programs from Windows. Arrow has a type of that name.
#undef BOOL
