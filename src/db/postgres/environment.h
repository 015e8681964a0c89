#pragma once

namespace ladle::postgres {

// libpq takes what a URL leaves unsaid from the environment, which the JDBC driver never reads. This removes the
// variables that would lead to another server, schema or role than the URL's. Those for the login and for TLS stay.
// Call before starting threads.
void ignore_environment();

}  // namespace ladle::postgres
