#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

// Thrift's binary protocol, without generated code. A value keeps every field that it arrived with, so an object can
// go back to the metastore whole, whichever version or vendor defined it.
namespace ladle::thrift {

using Properties = std::map<std::string, std::string, std::less<>>;

enum class Type : uint8_t {
  stop = 0,
  boolean = 2,
  i8 = 3,
  float64 = 4,
  i16 = 6,
  i32 = 8,
  i64 = 10,
  string = 11,
  record = 12,
  map = 13,
  set = 14,
  list = 15,
};

struct Value {
  Type type = Type::stop;
  int16_t id = 0;                 // Within its record.
  Type item_type = Type::stop;    // Of a list's items or a map's keys.
  Type mapped_type = Type::stop;  // Of a map's values.
  int64_t number = 0;
  std::string text;
  std::vector<Value> items;  // A map's keys and values take turns.

  // A record's field. One that is missing reads as zero, or as empty.
  const Value& operator[](int16_t field) const;
  // Adds or replaces a record's field.
  void set(int16_t field, Value value);

  std::vector<std::string> to_strings() const;
  Properties to_properties() const;

  bool operator==(const Value&) const = default;
};

Value boolean(bool value);
Value i16(int16_t value);
Value i32(int32_t value);
Value i64(int64_t value);
Value string(std::string_view text);
Value list(Type item_type, std::vector<Value> items);
Value strings(std::span<const std::string> texts);
Value properties(const Properties& entries);
Value record(std::vector<std::pair<int16_t, Value>> fields);

void encode(const Value& value, std::string& out);
// `read` fills the span or throws.
Value decode(Type type, const std::function<void(std::span<char>)>& read);

}  // namespace ladle::thrift
