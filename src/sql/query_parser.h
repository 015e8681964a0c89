#pragma once

#include <memory>
#include <string>
#include <vector>

#include "query/syntax.h"
#include "sql/token_stream.h"

namespace ladle::sql {

bool at_query(const TokenStream& tokens);
query::Query parse_query(TokenStream& tokens);
// Nothing unless WITH comes next.
std::vector<query::NamedQuery> parse_with(TokenStream& tokens);
// After its opening parenthesis, and with the closing one.
std::shared_ptr<const query::Query> parse_subquery(TokenStream& tokens);
// Nothing unless ORDER BY comes next.
std::vector<query::Ordering> parse_order_by(TokenStream& tokens);

query::Expression parse_expression(TokenStream& tokens);

// In Hive's spelling. Inceptor's VARCHAR2 and NUMBER become varchar and decimal.
std::string parse_type(TokenStream& tokens);

}  // namespace ladle::sql
