#pragma once

#include <string>
#include <string_view>

#include "rpc/thrift.h"

// Thrift's JSON protocol, in which Hive's dumps hold their definitions. A record is {"ID":{"TAG":VALUE},...}, a list
// ["TAG",COUNT,ITEM,...], and a map ["TAG","TAG",COUNT,{KEY:VALUE,...}].
namespace ladle::thrift {

std::string record_to_json(const Value& record);
Value record_from_json(std::string_view text);

}  // namespace ladle::thrift
