#include "verify/common_type.h"

#include <arrow/type.h>
#include <arrow/type_traits.h>

#include <algorithm>

namespace ladle {
namespace {

using arrow::Type;

int scale_of(const arrow::DataType& type) {
  return type.id() == Type::DECIMAL128 ? static_cast<const arrow::Decimal128Type&>(type).scale() : 0;
}

TypePtr common_nested(const arrow::DataType& a, const arrow::DataType& b) {
  arrow::FieldVector fields;
  const std::vector<std::string> names = arrow::Schema(b.fields()).field_names();
  for (const auto& field : a.fields()) {
    const size_t twin = find_name(names, field->name()).value_or(fields.size());
    fields.push_back(field->WithType(common_type(field->type(), b.fields()[twin]->type())));
  }
  if (a.id() == Type::STRUCT) return arrow::struct_(fields);
  const TypePtr& element = fields[0]->type();
  return a.id() == Type::LIST ? arrow::list(element) : arrow::map(element->field(0)->type(), element->field(1)->type());
}

}  // namespace

TypePtr common_type(const TypePtr& a, const TypePtr& b) {
  const auto either = [&](auto test) { return test(a->id()) || test(b->id()); };
  const auto is = [](Type::type wanted) { return [wanted](Type::type id) { return id == wanted; }; };
  if (a->Equals(*b)) return a;
  if (a->num_fields() > 0) return a->id() == b->id() && a->num_fields() == b->num_fields() ? common_nested(*a, *b) : a;
  // Text is read as what the other side holds, since 1.5 and 1.50 are one number.
  if (either(is(Type::STRING))) return a->id() == Type::STRING ? b : a;
  if (either(is(Type::TIMESTAMP))) return zone_of(*a).empty() || zone_of(*b).empty() ? wall_clock_type() : a;
  if (either(is(Type::DATE32))) return wall_clock_type();
  if (either([](Type::type id) { return arrow::is_floating(id); })) return arrow::float64();
  if (either(is(Type::DECIMAL128))) return arrow::decimal128(kMaxDecimalDigits, std::max(scale_of(*a), scale_of(*b)));
  return either(is(Type::BINARY)) ? arrow::binary() : arrow::int64();
}

}  // namespace ladle
